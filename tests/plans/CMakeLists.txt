sliceproof_suites(plans sim)

# Each *_test.py here gives plans to the built program, with the end-to-end tests' harness.
find_program(SLICEPROOF_PYTHON python3 HINTS /usr/bin)
file(GLOB suites CONFIGURE_DEPENDS *_test.py)
foreach(suite IN LISTS suites)
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME plans/${name} COMMAND ${SLICEPROOF_PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(plans/${name} PROPERTIES SKIP_REGULAR_EXPRESSION "OK \\(skipped" ENVIRONMENT
                       "SLICEPROOF_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/e2e")
endforeach()
