#include "language.h"

global int opencl_step = 2;

kernel void from_opencl(global int* values) { ROTATE_AND_REPORT(values, opencl_step); }

__attribute__((reqd_work_group_size(16, 1, 1))) kernel void local_arguments(global int* out,
                                                                            local int* first,
                                                                            local int* second,
                                                                            int2 pair) {
  first[bw_local_id(0)] = pair.x;
  second[bw_local_id(0)] = pair.y * (int)bw_local_id(0);
  bw_barrier();
  out[bw_global_id(0)] = first[15 - bw_local_id(0)] + second[15 - bw_local_id(0)];
}
