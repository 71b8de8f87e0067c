sliceproof_suites(sim sim)
