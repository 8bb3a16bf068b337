// Both classes delegate to a constructor that cannot fail, so that their destructors undo as much
// as was done.

#include "kfd/render_context.hpp"

#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>

#include "fail.hpp"
#include "kfd/fork.hpp"
#include "kfd/render_node.hpp"
#include "kfd/system.hpp"

namespace barewave::kfd {
namespace {

void require(int result, std::string_view what) {
  if (result != 0) fail_with_errno(what, -result);
}

}  // namespace

RenderContext::RenderContext() : owner_(getpid()) {}

RenderContext::RenderContext(std::uint32_t render_minor) : RenderContext() {
  const File file = File::open(render_node_path(render_minor));
  if (!file.is_open()) fail_with_errno("opening the GPU's render node", errno);

  const auto no_fork = hold_off_fork();
  std::uint32_t major = 0;
  std::uint32_t minor = 0;
  require(amdgpu_device_initialize(file.descriptor(), &major, &minor, &device_),
          "starting libdrm_amdgpu");
  require(amdgpu_cs_ctx_create(device_, &context_), "creating a render context");

  former_level_ = ForcedLevel(render_minor);
  const int result = amdgpu_cs_ctx_stable_pstate(context_, AMDGPU_CTX_OP_SET_STABLE_PSTATE,
                                                 AMDGPU_CTX_STABLE_PSTATE_STANDARD, nullptr);
  if (result == -EBUSY) {
    fail("another profiler, in this process or another, holds this GPU's stable power state");
  }
  require(result, "putting the GPU in its stable power state");
}

RenderContext::~RenderContext() {
  // A forked child shares the open file, and would free its parent's context.
  if (getpid() != owner_) return;
  const auto no_fork = hold_off_fork();
  if (context_ != nullptr) amdgpu_cs_ctx_free(context_);
  former_level_.restore();
  if (device_ != nullptr) amdgpu_device_deinitialize(device_);
}

std::uint32_t RenderContext::l2_blocks() const {
  drm_amdgpu_info_device info{};
  require(amdgpu_query_info(device_, AMDGPU_INFO_DEV_INFO, sizeof info, &info), "querying the GPU");
  return info.num_tcc_blocks;
}

ReservedSpace::ReservedSpace(const RenderContext& context, std::size_t bytes)
    : ReservedSpace(context) {
  const auto no_fork = hold_off_fork();
  amdgpu_device* const device = context.device_;
  require(amdgpu_vm_reserve_vmid(device, 0), "reserving a VMID");
  has_vmid_ = true;

  constexpr std::size_t alignment = 4096;
  amdgpu_bo_alloc_request request{.alloc_size = command_bytes + bytes,
                                  .phys_alignment = alignment,
                                  .preferred_heap = AMDGPU_GEM_DOMAIN_GTT};
  const char* const what = "allocating the SPM ring";
  require(amdgpu_bo_alloc(device, &request, &buffer_), what);
  // libhsakmt may share this VM, and takes its addresses from the lower half.
  require(amdgpu_va_range_alloc(device, amdgpu_gpu_va_range_general, request.alloc_size, alignment,
                                0, &address_, &range_, AMDGPU_VA_RANGE_HIGH),
          what);
  require(amdgpu_bo_va_op(buffer_, 0, request.alloc_size, address_, 0, AMDGPU_VA_OP_MAP), what);
  require(amdgpu_bo_cpu_map(buffer_, &memory_), what);
  require(amdgpu_bo_list_create(device, 1, &buffer_, nullptr, &list_), what);
}

ReservedSpace::~ReservedSpace() {
  if (is_in_use_) return;
  const auto no_fork = hold_off_fork();
  if (list_ != nullptr) amdgpu_bo_list_destroy(list_);
  // Freeing a buffer unmaps it, for the CPU and the GPU.
  if (buffer_ != nullptr) amdgpu_bo_free(buffer_);
  if (range_ != nullptr) amdgpu_va_range_free(range_);
  if (has_vmid_) amdgpu_vm_unreserve_vmid(context_.device_, 0);
}

void ReservedSpace::start(std::span<const std::uint32_t> pm4) {
  const std::uint64_t job = submit(pm4);
  is_in_use_ = true;
  wait(job);
}

void ReservedSpace::stop(std::span<const std::uint32_t> pm4) {
  wait(submit(pm4));
  is_in_use_ = false;
}

// Jobs need not hold off fork: their only lock is the context's, which a child never uses.
std::uint64_t ReservedSpace::submit(std::span<const std::uint32_t> pm4) {
  if (pm4.size_bytes() > command_bytes) fail("a job of {} dwords is too long", pm4.size());
  std::ranges::copy(pm4, static_cast<std::uint32_t*>(memory_));

  amdgpu_cs_ib_info commands{.ib_mc_address = address_,
                             .size = static_cast<std::uint32_t>(pm4.size())};
  amdgpu_cs_request job{
      .ip_type = AMDGPU_HW_IP_COMPUTE, .resources = list_, .number_of_ibs = 1, .ibs = &commands};
  require(amdgpu_cs_submit(context_.context_, 0, &job, 1), "submitting a job to the compute ring");
  return job.seq_no;
}

void ReservedSpace::wait(std::uint64_t job) const {
  constexpr std::chrono::nanoseconds patience = std::chrono::seconds(10);
  amdgpu_cs_fence fence{
      .context = context_.context_, .ip_type = AMDGPU_HW_IP_COMPUTE, .fence = job};
  std::uint32_t finished = 0;
  const int result = amdgpu_cs_query_fence_status(&fence, patience.count(), 0, &finished);
  require(result == 0 && finished == 0 ? -ETIME : result, "waiting for a job on the compute ring");
}

}  // namespace barewave::kfd
