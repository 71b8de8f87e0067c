sliceproof_suites(gpu gpu)
