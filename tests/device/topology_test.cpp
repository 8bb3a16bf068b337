#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>

#include "arch/compute.hpp"
#include "device/visibility.hpp"

namespace {

namespace fs = std::filesystem;
using namespace barewave;
using testing::ElementsAre;
using testing::IsEmpty;

class Topology : public testing::Test {
 public:
  Topology() { fs::create_directories(node); }
  ~Topology() override { fs::remove_all(node); }

  void write(const fs::path& file, const char* text) const {
    fs::create_directories((node / file).parent_path());
    std::ofstream(node / file) << text;
  }

  const fs::path node = fs::path(testing::TempDir()) / ("node" + std::to_string(getpid()));
};

TEST_F(Topology, ReadsAGpu) {
  write("gpu_id", "4711\n");
  write("properties",
        "simd_count 120\nmem_banks_count 1\nmax_waves_per_simd 16\narray_count 6\n"
        "simd_arrays_per_engine 2\nsimd_per_cu 2\na_key_from_the_future 1\n"
        "gfx_target_version 110001\nlocation_id 49929\ndomain 1\ndrm_render_minor 129\n"
        "unique_id 18000000000000000001\n");
  write("mem_banks/0/properties", "heap_type 2\nsize_in_bytes 17163091968\n");
  write("io_links/0/properties", "type 2\nflags 13\n");

  const kfd::Node gpu = kfd::read_node(node).value();
  EXPECT_EQ(gpu.gpu_id, 4711);
  EXPECT_EQ(arch::find_target(gpu.target_version)->name, "gfx1101");
  EXPECT_EQ(gpu.pci_address, "0001:c3:01.1");
  EXPECT_EQ(gpu.unique_id, 18000000000000000001U);
  EXPECT_EQ(gpu.compute_units, 60);
  EXPECT_EQ(gpu.shader_engines, 3);
  EXPECT_EQ(gpu.vram_bytes, 17163091968);
  EXPECT_FALSE(gpu.large_bar);
  EXPECT_FALSE(gpu.pcie_atomics);
}

TEST_F(Topology, PassesOverACpuAndAHiddenGpu) {
  EXPECT_FALSE(kfd::read_node(node));
  write("properties", "cpu_cores_count 16\nsimd_count 0\n");
  EXPECT_FALSE(kfd::read_node(node));
}

// BAREWAVE_TOPOLOGY_CAPTURES is a directory of nodes copied from real machines, named by target.
TEST(Captures, GiveTheirTargetAndTheKernelsSaveAreaSizes) {
  const char* const captures = std::getenv("BAREWAVE_TOPOLOGY_CAPTURES");
  if (captures == nullptr) GTEST_SKIP() << "BAREWAVE_TOPOLOGY_CAPTURES is not set";
  for (const fs::path& directory : fs::directory_iterator(captures)) {
    const std::string name = directory.filename();
    const auto node = kfd::read_node(directory);
    ASSERT_EQ(node.has_value(), name.starts_with("gfx")) << name;
    if (!node || node->target_version == 0) continue;
    EXPECT_EQ(arch::target_name(node->target_version), name);

    const arch::Target* const target = arch::find_target(node->target_version);
    ASSERT_EQ(target != nullptr, name.starts_with("gfx11") || name.starts_with("gfx12")) << name;
    if (target == nullptr || node->save_area_bytes == 0) continue;
    const auto sizes = arch::save_area_sizes(*target, node->compute_units);
    EXPECT_EQ(sizes.save_bytes, node->save_area_bytes) << name;
    EXPECT_EQ(sizes.control_stack_bytes, node->control_stack_bytes) << name;
  }
}

TEST(VisibleDevices, TakeIndicesAndUniqueIdsUpToTheFirstBadEntry) {
  const std::vector<kfd::Node> gpus{
      {.unique_id = 0xAB12000000000000}, {}, {.unique_id = 0xAB34000000000000}};
  EXPECT_THAT(device::select_as_rocr(gpus, "2, 0"), ElementsAre(2, 0));
  EXPECT_THAT(device::select_as_rocr(gpus, "GPU-AB34,1"), ElementsAre(2, 1));
  EXPECT_THAT(device::select_as_rocr(gpus, "1,3,0"), ElementsAre(1));
  EXPECT_THAT(device::select_as_rocr(gpus, "1,1,0"), ElementsAre(1));
  EXPECT_THAT(device::select_as_rocr(gpus, "GPU-ab"), IsEmpty());
  EXPECT_THAT(device::select_as_rocr(gpus, ""), IsEmpty());
}

}  // namespace
