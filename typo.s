s_nop 0
  s_tarp 2
