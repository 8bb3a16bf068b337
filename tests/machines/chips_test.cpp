// What differs from chip to chip.
#include <amdgpu.h>
#include <dlfcn.h>

#include "machines.hpp"

namespace {
bool hides_clock_rate = false;
}

// Stands in front of libdrm's, for a machine that reports no clock rate.
extern "C" int amdgpu_query_gpu_info(amdgpu_device_handle dev, amdgpu_gpu_info* info) {
  const auto real = reinterpret_cast<decltype(&amdgpu_query_gpu_info)>(dlsym(RTLD_NEXT, __func__));
  const int result = real(dev, info);
  if (hides_clock_rate) info->gpu_counter_freq = 0;
  return result;
}

namespace machines {
namespace {

PROCESS_TEST(Chips, TheSmallRdna35ApusComputeAndRunTheHandler) {
  use_machine({"gfx1152", "gfx1153"});
  for (const std::size_t index : {0U, 1U}) {
    const auto gpu = bw::Device::open(index);
    EXPECT_EQ(gpu.info().target, index == 0 ? "gfx1152" : "gfx1153");
    EXPECT_TRUE(gpu.runs_trap_handler());
    expect_to_compute(gpu);
  }
}

PROCESS_TEST(Chips, AnApusDeviceMemoryMayBeSystemMemory) {
  use_machine({"gfx1152", "gfx1201"}, {.shared_memory = true});
  EXPECT_EQ(info_of(0).value("vram_is_system_memory", false), true);
  EXPECT_EQ(info_of(1).value("vram_is_system_memory", true), false);
  EXPECT_THAT(barewave_command("info").output, HasSubstr("MiB of system memory"));

  const auto gpu = bw::Device::open();
  expect_to_compute(gpu);
  EXPECT_EQ(count_of("vram_bytes"), 0);
  const std::size_t most_of_it = gpu.info().vram_bytes / 4 * 3;
  EXPECT_GT(most_of_it, 512U << 20) << "the carve-out is no limit";
  const auto held = gpu.alloc<std::byte>(most_of_it, bw::Memory::device);
  for (const bw::Memory memory : {bw::Memory::host, bw::Memory::device}) {
    EXPECT_TRUE(fails_with({"out of system memory", "ttm.pages_limit"},
                           [&] { gpu.alloc<std::byte>(most_of_it, memory); }));
  }
}

PROCESS_TEST(Chips, AnApusDeviceMemoryMayBeItsCarveOut) {
  use_machine({"gfx1152"});
  EXPECT_EQ(info_of(0).value("vram_is_system_memory", true), false);
  EXPECT_EQ(info_of(0)["vram_bytes"], 512 << 20);
}

PROCESS_TEST(Chips, AClockRateOfZeroIsTakenAs100Mhz) {
  hides_clock_rate = true;
  EXPECT_EQ(bw::Device::open().info().timestamp_hz, 100'000'000);
}

PROCESS_TEST(Chips, Gfx12KeepsFourBitsOfATrapId) {
  use_machine({"gfx1151", "gfx1201"});
  for (const std::size_t index : {0U, 1U}) {
    const auto gpu = bw::Device::open(index);
    bw::Queue queue = gpu.queue();
    queue.launch(gpu.load(machine_kernels).kernel("trap_0x47"), {.items = {1}});
    try {
      queue.wait();
      ADD_FAILURE() << "the trap was not reported";
    } catch (const bw::Fault& fault) {
      EXPECT_THAT(fault.what(), HasSubstr(index == 0 ? "s_trap 71" : "s_trap 7\n"));
    }
  }
}

// gfx1101 and gfx1151 have five WGPs in each array.
PROCESS_TEST(Chips, EveryCusTaCountsAndEveryWgpStreams) {
  use_machine({"gfx1100", "gfx1101", "gfx1151", "gfx1201"});
  for (const bw::DeviceInfo& info : bw::list_devices()) {
    SCOPED_TRACE(info.target);
    const auto gpu = bw::Device::open(info.index);
    const std::uint32_t waves = 32 * info.compute_units;
    const auto numbers = gpu.alloc<std::uint32_t>(std::size_t{32} * waves, bw::Memory::device);
    const bw::Kernel kernel = gpu.load(machine_kernels).kernel("number");
    bw::Queue queue = gpu.queue();
    const auto work = [&] {
      queue.launch(kernel, {.items = {32 * waves}, .group = {32}}, numbers);
    };

    bw::Profiler profiler(gpu);
    const auto instances = profiler.measure(queue, {"TA_BUSY"}, work)["TA_BUSY"].instances;
    EXPECT_EQ(instances.size(), info.compute_units);
    std::uint64_t total = 0;
    for (const bw::InstanceCount& instance : instances) total += instance.count;
    EXPECT_EQ(total, 2 * waves) << "each wave's one store shows in both CUs of its WGP";
    const auto streamed =
        profiler.measure(queue, {"SQ_WAVES"}, work, {.sampling = bw::Sampling::spm});
    EXPECT_EQ(streamed["SQ_WAVES"].value, waves);
  }
}

}  // namespace
}  // namespace machines
