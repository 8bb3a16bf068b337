// What a launch puts on a PM4 ring. The expected dwords are written out from Linux's nvd.h and
// gc_11_0_0 headers, and use nothing of the encoder or the decoder.
#include "fixed_registers_kernels.hpp"
#include "support/basic_test.hpp"

namespace {

using Dwords = std::vector<std::uint32_t>;
using testing::_;
using testing::ElementsAre;
using testing::Pair;

constexpr std::uint32_t set_sh_reg = 0x76, dispatch_direct = 0x15, acquire_mem = 0x58,
                        release_mem = 0x49, wait_reg_mem = 0x3C, event_write = 0x46,
                        write_data = 0x37;

/// The register writes, and the other packets as opcode and body.
struct Sent {
  std::map<std::uint32_t, std::uint32_t> registers;
  std::vector<std::pair<std::uint32_t, Dwords>> packets;
};

class Pm4Stream : public testing::Test {
 public:
  /// What has been written since the last call. Registers must all come before the dispatch.
  Sent take() {
    const Dwords ring = queue.inspect().written;
    Sent sent;
    bool has_dispatched = false;
    while (taken < ring.size()) {
      const std::uint32_t header = ring[taken++];
      EXPECT_EQ(header & 0xC00000FD, 0xC0000000);
      const std::uint32_t opcode = header >> 8 & 0xFF, count = (header >> 16 & 0x3FFF) + 1;
      const Dwords body(&ring[taken], &ring[taken] + count);
      taken += count;
      has_dispatched |= opcode == dispatch_direct;
      if (opcode != set_sh_reg) {
        sent.packets.emplace_back(opcode, body);
        continue;
      }
      EXPECT_FALSE(has_dispatched);
      for (std::uint32_t i = 1; i < count; ++i) sent.registers[body[0] + i - 1] = body[i];
    }
    return sent;
  }

  static std::uint64_t address(std::uint32_t low, std::uint32_t high) {
    return std::uint64_t{high} << 32 | low;
  }

  static auto acquire(std::uint32_t gcr) {
    return Pair(acquire_mem, Dwords{0, 0xFFFFFFFF, 0xFFFFFF, 0, 0, 10, gcr});
  }

  bw::Device gpu = bw::Device::open();
  bw::Queue queue = gpu.queue(bw::Protocol::pm4);
  bw::Module module = gpu.load(fixed_registers_kernels);
  bw::Kernel narrow = module.kernel("narrow");
  const bool is_gfx12 = gpu.info().target.starts_with("gfx12");
  const bw::Launch launch{.items = {100, 20, 3}, .group = {16, 4, 2}, .lds_bytes = 600};
  std::size_t taken = 0;
};

TEST_F(Pm4Stream, TheFirstLaunchSetsEveryRegister) {
  queue.launch(narrow, launch, std::uint64_t{0x1122334455667788});
  auto [registers, packets] = take();

  const std::uint64_t entry = narrow.info().entry_address;
  const std::uint32_t priv = gpu.runs_trap_handler() ? 0 : 1 << 20;
  const std::uint32_t trap_present = is_gfx12 ? 0 : 1 << 6;
  const std::uint32_t lds_size = 4 << 15;  // 1,600 bytes in granules of 512
  EXPECT_THAT(registers,
              ElementsAre(Pair(0x204, 0), Pair(0x205, 0), Pair(0x206, 0),           // START
                          Pair(0x207, 16), Pair(0x208, 4), Pair(0x209, 2),          // NUM_THREAD
                          Pair(0x20A, 0), Pair(0x20B, 0),                           // Statistics
                          Pair(0x20C, entry >> 8 & ~0U), Pair(0x20D, entry >> 40),  // PGM
                          Pair(0x20E, 0), Pair(0x20F, 0),                           // PKT_ADDR
                          Pair(0x210, 0), Pair(0x211, 0),                           // SCRATCH
                          Pair(0x212, 0x600F0001 | priv),                           // RSRC1
                          Pair(0x213, 0x84 | trap_present | lds_size),              // RSRC2
                          Pair(0x215, 0), Pair(0x218, 0),                           // Limits
                          Pair(0x21B, 0), Pair(0x21C, 0), Pair(0x21D, 0),           // RESTART
                          Pair(0x228, 0x10),                                        // RSRC3
                          Pair(0x240, _), Pair(0x241, _)));                         // USER_DATA
  EXPECT_EQ(*reinterpret_cast<std::uint64_t*>(address(registers[0x240], registers[0x241])),
            0x1122334455667788);
  if (gpu.info().target == "gfx1100") {
    EXPECT_NE(priv, 0);
  }

  EXPECT_THAT(packets, ElementsAre(Pair(write_data, _), acquire(0xC3B1),
                                   Pair(dispatch_direct, Dwords{100, 20, 3, 0x8025})));
}

TEST_F(Pm4Stream, ADependentLaunchWaitsForAReleaseAndThenInvalidates) {
  queue.launch(narrow, launch);
  take();
  queue.launch(narrow, launch);
  const Sent sent = take();

  const Dwords release = sent.packets.at(0).second;
  EXPECT_EQ(release[0] & 0xFFF, 0x514);
  EXPECT_EQ(release[1], 0x23000000) << "32 bits, confirmed";
  const std::uint32_t number = release[4];
  const std::uint32_t offloaded = 0x80000004, posted_to_memory = 0x500;
  EXPECT_THAT(
      sent.packets,
      ElementsAre(Pair(release_mem, _),
                  Pair(wait_reg_mem, Dwords{0x13, release[2], release[3], number, ~0U, offloaded}),
                  Pair(write_data, ElementsAre(posted_to_memory, _, _, number)),
                  acquire(is_gfx12 ? 0xC380 : 0x380), Pair(dispatch_direct, _)));
}

TEST_F(Pm4Stream, AnIndependentLaunchIsOnlyItsRegistersAndItsDispatch) {
  const auto wide = module.kernel("wide");
  queue.launch(narrow, launch);
  take();
  queue.launch(wide, {.items = 7, .group = {16, 8, 2}, .order = bw::Order::any});

  const Sent sent = take();
  EXPECT_THAT(sent.registers,
              ElementsAre(Pair(0x207, 16), Pair(0x208, 8), Pair(0x209, 2),
                          Pair(0x20C, wide.info().entry_address >> 8 & ~0U), Pair(0x20D, _),
                          Pair(0x212, _), Pair(0x213, _), Pair(0x21B, 0), Pair(0x21C, 0),
                          Pair(0x21D, 0), Pair(0x228, _), Pair(0x240, _), Pair(0x241, _)));
  EXPECT_THAT(sent.packets, ElementsAre(Pair(dispatch_direct, Dwords{7, 1, 1, 0x25})));
}

TEST_F(Pm4Stream, AFenceWritesBackL2AsLinuxDoes) {
  queue.fence();
  const Sent sent = take();
  EXPECT_THAT(sent.packets.at(1),
              Pair(release_mem, ElementsAre(is_gfx12 ? 0x06600514 : 0x06603514, _, _, _, 0, 0, 0)));
  EXPECT_EQ(sent.packets.back().second[1] >> 24 & 7, 2) << "an interrupt after the write";
}

TEST_F(Pm4Stream, APartialFlushIsUsedOnlyWhenAskedFor) {
  queue = gpu.queue(bw::Protocol::pm4, {.barrier = bw::Barrier::partial_flush});
  queue.launch(narrow, launch);
  take();
  queue.launch(narrow, launch);
  EXPECT_THAT(take().packets.at(0), Pair(event_write, Dwords{0x407}));
}

}  // namespace
