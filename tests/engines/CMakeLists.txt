# The simulated GPU by itself, given correct work.
barewave_add_test(engines_test sim_rig)
