// Where a work-item is in its launch. `axis` is 0, 1 or 2.
#pragma once

#include <barewave/device/language.h>

BW_INLINE_ uint32_t bw_local_id(int axis) {
  if (axis == 0) return __builtin_amdgcn_workitem_id_x();
  if (axis == 1) return __builtin_amdgcn_workitem_id_y();
  return __builtin_amdgcn_workitem_id_z();
}

BW_INLINE_ uint32_t bw_group_id(int axis) {
  if (axis == 0) return __builtin_amdgcn_workgroup_id_x();
  if (axis == 1) return __builtin_amdgcn_workgroup_id_y();
  return __builtin_amdgcn_workgroup_id_z();
}

/// The launch's `group`. The last workgroup of an axis may hold fewer work-items.
BW_INLINE_ uint32_t bw_group_size(int axis) {
  if (axis == 0) return __builtin_amdgcn_workgroup_size_x();
  if (axis == 1) return __builtin_amdgcn_workgroup_size_y();
  return __builtin_amdgcn_workgroup_size_z();
}

/// The launch's `items`.
BW_INLINE_ uint32_t bw_global_size(int axis) {
  if (axis == 0) return __builtin_amdgcn_grid_size_x();
  if (axis == 1) return __builtin_amdgcn_grid_size_y();
  return __builtin_amdgcn_grid_size_z();
}

BW_INLINE_ uint32_t bw_global_id(int axis) {
  return bw_group_id(axis) * bw_group_size(axis) + bw_local_id(axis);
}

BW_INLINE_ uint32_t bw_group_count(int axis) {
  return (bw_global_size(axis) - 1) / bw_group_size(axis) + 1;
}

/// Waits for the whole workgroup, whose earlier writes to LDS and memory are then visible to it.
BW_INLINE_ void bw_barrier(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
