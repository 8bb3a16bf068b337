# The simulated GPU by itself, given work that breaks its rules. The rules of the kernel and of the
# copy engine are broken in tests/kfd, and those of the instruction set in tests/shader.
barewave_add_test(rules_test sim_rig)
