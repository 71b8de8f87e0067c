sliceproof_suites(cli cli)
