s_load_b128 s[4:7], s[0:1], 0
    v_lshlrev_b32 v1, 2, v0
    s_wait_kmcnt 0
    v_mul_lo_u32 v0, s6, v0
    global_store_b32 v1, v0, s[4:5]