sliceproof_suites(numerics sim)
