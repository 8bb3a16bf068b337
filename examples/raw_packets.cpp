// Dispatches a kernel by hand: once as PM4 register writes, and once as an AQL packet.
#include <algorithm>
#include <iostream>
#include <ranges>

#include <barewave/barewave.hpp>
#include <barewave/decode.hpp>

#include "raw_packets_kernels.hpp"

namespace bw = barewave;

namespace {

constexpr std::uint32_t items = 200;
constexpr std::uint32_t group = 64;

struct Arguments {
  std::uint64_t out;
  std::uint32_t start;
};

std::uint32_t bits_from(std::uint64_t value, int lowest) {
  return static_cast<std::uint32_t>(value >> lowest);
}

/// Registers keep their values between dispatches, so this sets every one that matters.
bw::pm4::Stream pm4_dispatch(const bw::KernelInfo& kernel, std::uint64_t arguments) {
  using enum bw::pm4::Register;
  bw::pm4::Stream stream;
  stream.set_sh_reg(start_x, {0, 0, 0});
  stream.set_sh_reg(num_thread_x, {group, 1, 1});
  stream.set_sh_reg(pgm_lo,
                    {bits_from(kernel.entry_address, 8), bits_from(kernel.entry_address, 40)});
  stream.set_sh_reg(pgm_rsrc1, {kernel.rsrc1, kernel.rsrc2});
  stream.set_sh_reg(pgm_rsrc3, {kernel.rsrc3});
  stream.set_sh_reg(resource_limits, {0});
  stream.set_sh_reg(tmpring_size, {0});
  stream.set_sh_reg(restart_x, {0, 0, 0});
  stream.set_sh_reg(bw::pm4::user_data(kernel.argument_sgpr.value()),
                    {bits_from(arguments, 0), bits_from(arguments, 32)});
  stream.dispatch_direct(items, kernel.wave_size);
  return stream;
}

/// Firmware reads the descriptor, and makes those same register writes.
bw::aql::Packet aql_dispatch(const bw::KernelInfo& kernel, std::uint64_t arguments) {
  return bw::aql::encode(bw::aql::Dispatch{.items = items,
                                           .group = group,
                                           .descriptor_address = kernel.descriptor_address,
                                           .argument_address = arguments});
}

}  // namespace

int main() {
  auto gpu = bw::Device::open();
  const bw::Kernel count = gpu.load(raw_packets_kernels).kernel("count");
  const bw::Family family = bw::find_family(gpu.info().target).value();
  auto out = gpu.alloc<std::uint32_t>(items);
  auto arguments = gpu.alloc<Arguments>(1);

  const auto run = [&](bw::Protocol protocol, const auto& packets, std::uint32_t start) {
    arguments[0] = {out.address(), start};
    auto queue = gpu.queue(protocol);
    queue.submit(packets);
    queue.wait();
    const bool right = std::ranges::equal(out, std::views::iota(start, start + items));
    std::cout << (right ? "right\n\n" : "WRONG\n\n");
    return right;
  };

  const bw::pm4::Stream stream = pm4_dispatch(count.info(), arguments.address());
  std::cout << bw::to_string(bw::decode_pm4(stream.dwords(), family));
  if (!run(bw::Protocol::pm4, stream, 1000)) return 1;

  const bw::aql::Packet packet = aql_dispatch(count.info(), arguments.address());
  std::cout << bw::to_string(bw::decode_aql(packet.dwords));
  return run(bw::Protocol::aql, packet, 2000) ? 0 : 1;
}
