pkg_check_modules(Z3 REQUIRED IMPORTED_TARGET z3)

sliceproof_library(verify)
target_link_libraries(verify PUBLIC model PRIVATE PkgConfig::Z3 Threads::Threads)
