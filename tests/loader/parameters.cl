__attribute__((reqd_work_group_size(8, 4, 2))) kernel void tiles(global float* out,
                                                                 local float4* tile, float2 pair) {
  out[0] = tile[0].x + pair.y;
}
