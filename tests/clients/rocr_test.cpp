// ROCr: its own AQL queues, copy engine code, loader, scratch manager and trap handler.

#include <fcntl.h>
#include <gtest/gtest.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <future>
#include <numeric>
#include <span>

namespace {

constexpr std::uint32_t grid_items = 1000;

void check(hsa_status_t status) {
  if (status != HSA_STATUS_SUCCESS)
    throw std::runtime_error("HSA status " + std::to_string(status));
}

class Rocr : public testing::Test {
 protected:
  void SetUp() override {
    check(hsa_init());
    check(hsa_iterate_agents(note_agent, this));
    check(hsa_amd_agent_iterate_memory_pools(cpu, note_pool, &system_pool));
    check(hsa_amd_agent_iterate_memory_pools(gpu, note_pool, &vram_pool));
    check(hsa_agent_get_info(gpu, HSA_AGENT_INFO_NAME, target.data()));
    check(hsa_signal_create(1, 0, nullptr, &done));
    check(hsa_queue_create(gpu, 64, HSA_QUEUE_TYPE_SINGLE, note_error, &error, ~0U, ~0U, &queue));

    const std::string path = std::string(KERNEL_DIRECTORY "/") + target.data() + ".co";
    hsa_code_object_reader_t reader{};
    check(hsa_code_object_reader_create_from_file(open(path.c_str(), O_RDONLY), &reader));
    check(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
                                    nullptr, &executable));
    check(hsa_executable_load_agent_code_object(executable, gpu, reader, nullptr, nullptr));
    check(hsa_executable_freeze(executable, nullptr));
  }

  void TearDown() override { hsa_queue_destroy(queue); }

  std::span<std::uint32_t> allocate(hsa_amd_memory_pool_t pool, std::size_t count) {
    void* memory = nullptr;
    check(hsa_amd_memory_pool_allocate(pool, count * 4, 0, &memory));
    check(hsa_amd_agents_allow_access(1, &gpu, nullptr, memory));
    return {static_cast<std::uint32_t*>(memory), count};
  }

  void wait() {
    ASSERT_EQ(hsa_signal_wait_scacquire(done, HSA_SIGNAL_CONDITION_EQ, 0, 20'000'000'000,
                                        HSA_WAIT_STATE_BLOCKED),
              0);
    hsa_signal_store_relaxed(done, 1);
  }

  /// `arguments` is laid out as the kernel's own; the hidden ones start at the next 8 bytes.
  template <class Arguments>
  void launch(const std::string& name, const Arguments& arguments, std::uint32_t count) {
    constexpr std::uint16_t group = 50;
    constexpr std::size_t hidden_group_size = 12;
    auto* kernargs = reinterpret_cast<std::byte*>(allocate(system_pool, 128).data());
    std::memset(kernargs, 0, 512);
    std::memcpy(kernargs, &arguments, sizeof arguments);
    std::memcpy(kernargs + sizeof arguments + hidden_group_size, &group, sizeof group);

    const std::uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    auto& packet =
        static_cast<hsa_kernel_dispatch_packet_t*>(queue->base_address)[index % queue->size];
    packet.setup = 1;
    packet.workgroup_size_x = group;
    packet.grid_size_x = count;
    packet.grid_size_y = packet.grid_size_z = packet.workgroup_size_y = packet.workgroup_size_z = 1;
    packet.group_segment_size = 0;
    packet.kernarg_address = kernargs;
    packet.completion_signal = done;
    hsa_executable_symbol_t symbol{};
    check(hsa_executable_get_symbol_by_name(executable, (name + ".kd").c_str(), &gpu, &symbol));
    check(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                         &packet.kernel_object));
    check(hsa_executable_symbol_get_info(symbol,
                                         HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE,
                                         &packet.private_segment_size));
    std::atomic_ref(packet.header) =
        HSA_PACKET_TYPE_KERNEL_DISPATCH | 1 << HSA_PACKET_HEADER_BARRIER |
        HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
        HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    hsa_signal_store_screlease(queue->doorbell_signal, static_cast<hsa_signal_value_t>(index));
  }

  static hsa_status_t note_agent(hsa_agent_t agent, void* test) {
    hsa_device_type_t type{};
    hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    auto& self = *static_cast<Rocr*>(test);
    (type == HSA_DEVICE_TYPE_GPU ? self.gpu : self.cpu) = agent;
    return HSA_STATUS_SUCCESS;
  }

  /// Takes an agent's first pool: coarse-grained on a GPU, fine-grained on the CPU.
  static hsa_status_t note_pool(hsa_amd_memory_pool_t pool, void* chosen) {
    auto& first = *static_cast<hsa_amd_memory_pool_t*>(chosen);
    if (first.handle == 0) first = pool;
    return HSA_STATUS_SUCCESS;
  }

  static void note_error(hsa_status_t status, hsa_queue_t* /*queue*/, void* promise) {
    static_cast<std::promise<hsa_status_t>*>(promise)->set_value(status);
  }

  hsa_agent_t cpu{};
  hsa_agent_t gpu{};
  std::array<char, 64> target{};
  hsa_amd_memory_pool_t system_pool{};
  hsa_amd_memory_pool_t vram_pool{};
  hsa_signal_t done{};
  hsa_queue_t* queue = nullptr;
  hsa_executable_t executable{};
  std::promise<hsa_status_t> error;
};

TEST_F(Rocr, CopiesToVramAndBack) {
  constexpr std::size_t count = 1 << 20;
  const auto source = allocate(system_pool, count);
  const auto device = allocate(vram_pool, count);
  const auto result = allocate(system_pool, count);
  std::iota(source.begin(), source.end(), 7);
  check(hsa_amd_memory_async_copy(device.data(), gpu, source.data(), cpu, count * 4, 0, nullptr,
                                  done));
  wait();
  check(hsa_amd_memory_async_copy(result.data(), cpu, device.data(), gpu, count * 4, 0, nullptr,
                                  done));
  wait();
  EXPECT_TRUE(std::ranges::equal(source, result));
}

TEST_F(Rocr, FillsAndCopiesWithItsOwnKernels) {
  const auto first = allocate(vram_pool, grid_items);
  const auto second = allocate(vram_pool, grid_items);
  std::vector<std::uint32_t> result(grid_items);
  check(hsa_amd_memory_fill(first.data(), 0xC0FFEE, grid_items));
  check(hsa_memory_copy(second.data(), first.data(), grid_items * 4));
  check(hsa_memory_copy(result.data(), second.data(), grid_items * 4));
  EXPECT_EQ(std::ranges::count(result, 0xC0FFEE), grid_items);
}

TEST_F(Rocr, LaunchesAroundItsRing) {
  const auto x = allocate(system_pool, grid_items);
  const auto y = allocate(system_pool, grid_items);
  std::iota(x.begin(), x.end(), 0);
  std::ranges::fill(y, 0);
  const struct {
    std::uint32_t *y, *x;
    std::uint32_t factor, n;
  } arguments{y.data(), x.data(), 3, grid_items};
  for (int i = 0; i < 100; ++i) {
    launch("scale_and_add", arguments, grid_items);
    wait();
  }
  for (std::uint32_t i = 0; i < grid_items; ++i) ASSERT_EQ(y[i], 300 * i);
}

TEST_F(Rocr, GrowsScratchWhenTheQueueAsks) {
  const auto y = allocate(system_pool, grid_items);
  const struct {
    std::uint32_t* y;
    std::uint32_t pick;
  } arguments{y.data(), 61};
  launch("through_scratch", arguments, grid_items);
  wait();
  for (std::uint32_t i = 0; i < grid_items; ++i) ASSERT_EQ(y[i], i * 1000 + 61);
}

TEST_F(Rocr, ReportsAnAbort) {
  launch("give_up", std::uint64_t{0}, 50);
  auto reported = error.get_future();
  ASSERT_EQ(reported.wait_for(std::chrono::seconds(20)), std::future_status::ready);
  EXPECT_EQ(reported.get(), HSA_STATUS_ERROR_EXCEPTION);
}

}  // namespace
