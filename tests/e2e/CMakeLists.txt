# Each *_test.py here tests the built program from outside, as its users see it.
# The system's Python comes first, since the system's packages hold the modules that they need.
find_program(SLICEPROOF_PYTHON python3 HINTS /usr/bin)
file(GLOB suites CONFIGURE_DEPENDS *_test.py)
if(SLICEPROOF_SANITIZE)
  list(FILTER suites EXCLUDE REGEX "/(clone|package)_test")
endif()
foreach(suite IN LISTS suites)
  get_filename_component(name ${suite} NAME_WE)
  add_test(NAME e2e/${name} COMMAND ${SLICEPROOF_PYTHON} -B -m unittest ${name}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(e2e/${name} PROPERTIES ENVIRONMENT SLICEPROOF_BUILD=${PROJECT_BINARY_DIR})
endforeach()
