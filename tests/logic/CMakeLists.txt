pkg_check_modules(Z3 REQUIRED IMPORTED_TARGET z3)
sliceproof_suites(logic verify PkgConfig::Z3)
