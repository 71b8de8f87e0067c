add_compile_definitions(HOST_COMPILER="${CMAKE_C_COMPILER}")
sliceproof_suites(properties numerics_test_support)
