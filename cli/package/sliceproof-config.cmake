include(${CMAKE_CURRENT_LIST_DIR}/sliceproof-targets.cmake)

option(SLICEPROOF_REQUIRE_GPU "Make sliceproof's GPU tests fail, not skip, without a GPU" OFF)

# sliceproof_add_test(NAME name SPEC spec... [COMMAND check|verify|sim|gpu] [GPU] [REQUIRE_GPU]
#                     [TIMEOUT seconds] [SET name=value...] [OPTIONS option...])
#
# Adds a CTest test that passes when every check of the specs holds. A path is relative to the
# calling folder. A test that uses a GPU is skipped without one, unless one is required.
function(sliceproof_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "GPU;REQUIRE_GPU" "NAME;COMMAND;TIMEOUT" "SPEC;SET;OPTIONS")
  if(NOT DEFINED arg_NAME OR NOT DEFINED arg_SPEC OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "sliceproof_add_test needs NAME and SPEC, and was given: ${ARGV}")
  endif()
  if(NOT DEFINED arg_COMMAND)
    set(arg_COMMAND check)
  endif()

  set(options ${arg_OPTIONS})
  set(labels sliceproof)
  foreach(setting IN LISTS arg_SET)
    list(APPEND options --set ${setting})
  endforeach()
  if(DEFINED arg_TIMEOUT)
    list(APPEND options --timeout ${arg_TIMEOUT})
  endif()
  if(arg_GPU OR arg_REQUIRE_GPU OR arg_COMMAND STREQUAL "gpu")
    list(APPEND labels gpu)
    list(APPEND options --gpu)
    if(arg_REQUIRE_GPU OR SLICEPROOF_REQUIRE_GPU)
      list(APPEND options --require-gpu)
    endif()
  endif()

  add_test(NAME ${arg_NAME} COMMAND sliceproof::sliceproof ${arg_COMMAND} ${options} -- ${arg_SPEC}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(${arg_NAME} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${labels}")
endfunction()
