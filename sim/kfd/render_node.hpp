// An open /dev/dri/renderD*: amdgpu's own interface, as far as libdrm_amdgpu's compute users need
// it. Guarded by the process's mutex, which `ioctl` and `map` take.
#pragma once

#include <amdgpu_drm.h>

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <vector>

#include "address_space.hpp"
#include "buffer.hpp"
#include "file.hpp"

namespace sim::kfd {

struct Device;

inline constexpr std::uint32_t drm_major = 226;

class RenderNode : public File {
 public:
  struct Object {
    std::shared_ptr<Buffer> buffer;
    bool always_valid = false;  ///< Part of every job, without being listed.
  };

  struct Context {
    std::uint32_t resets_before = 0;
    std::uint64_t jobs = 0;
    bool guilty = false;
  };

  explicit RenderNode(const Card& own_card) : card(own_card) {}
  ~RenderNode() override;

  int ioctl(std::uint32_t request, std::uint64_t argument) override;
  void* map(const MapRequest& request) override;

  /// A buffer can be mapped only through the open file that was given it.
  void allow_mapping(const std::shared_ptr<Buffer>& buffer);
  void revoke_mapping(const Buffer& buffer);

  Device& device() const;
  Object& object(std::uint32_t handle);
  Context& context(std::uint32_t id);
  void unmap(std::uint64_t address);

  const Card& card;
  AddressSpace address_space;
  std::map<std::uint32_t, Object> objects;
  std::map<std::uint32_t, Context> contexts;
  std::map<std::uint32_t, std::vector<std::uint32_t>> object_lists;
  std::set<std::uint32_t> sync_objects;
  std::uint32_t last_id = 0;
  std::uint32_t power_state_holder = 0;  ///< A context's id, or 0.
  bool reserved_vmid = false;

 private:
  std::multimap<std::uint64_t, std::shared_ptr<Buffer>> mappable_;
};

/// The upper half of the address space is given sign-extended.
constexpr std::uint64_t gpu_address(std::uint64_t canonical) {
  return canonical % AddressSpace::end;
}

// In drm_info.cpp.
void get_drm_version(RenderNode& node, drm_version& arguments);
void get_drm_info(RenderNode& node, drm_amdgpu_info& arguments);

// In drm_jobs.cpp.
void manage_context(RenderNode& node, drm_amdgpu_ctx& arguments);
void manage_vmid(RenderNode& node, drm_amdgpu_vm& arguments);
void manage_object_list(RenderNode& node, drm_amdgpu_bo_list& arguments);
void submit_job(RenderNode& node, drm_amdgpu_cs& arguments);
void wait_for_job(RenderNode& node, drm_amdgpu_wait_cs& arguments);

/// The stable power state that some process holds a card in, as AMDGPU_CTX_STABLE_PSTATE_*.
std::uint32_t stable_power_state(const Card& card);

}  // namespace sim::kfd
