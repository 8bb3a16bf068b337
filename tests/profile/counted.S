// Each wave runs 31 vector ALU, 21 scalar ALU, 1 scalar memory and 2 LDS instructions, and 10 branches.
  .text
  .globl counted
  .p2align 8
  .type counted, @function
counted:
  s_load_b32 s3, s[0:1], 0
  s_mov_b32 s2, 10
  v_mov_b32 v1, 0
1:
  v_add_nc_u32 v0, 1, v0
  v_add_nc_u32 v0, 2, v0
  v_add_nc_u32 v0, 3, v0
  s_sub_u32 s2, s2, 1
  s_cmp_lg_u32 s2, 0
  s_cbranch_scc1 1b
  ds_store_b32 v1, v0
  ds_load_b32 v2, v1
  s_waitcnt 0
  s_endpgm
  .size counted, . - counted

  .rodata
  .p2align 6
  .amdhsa_kernel counted
    .amdhsa_next_free_vgpr 3
    .amdhsa_next_free_sgpr 4
    .amdhsa_wavefront_size32 1
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_kernarg_size 4
    .amdhsa_group_segment_fixed_size 4
  .end_amdhsa_kernel
