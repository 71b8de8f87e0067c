if(TARGET verify)
  sliceproof_suites(logic verify)
endif()
