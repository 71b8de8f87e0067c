sliceproof_suites(model model)
