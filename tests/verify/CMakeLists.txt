sliceproof_suites(verify verify sim)
