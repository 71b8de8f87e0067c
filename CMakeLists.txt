cmake_minimum_required(VERSION 3.18)
project(sliceproof VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Proves, simulates and runs the slicing arithmetic of GPU kernels")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
option(SLICEPROOF_WERROR "Treat warnings in the source as errors" OFF)
option(SLICEPROOF_SANITIZE "Build with ASan and UBSan" OFF)
option(SLICEPROOF_FUZZ "Build the libFuzzer targets; needs Clang and SLICEPROOF_SANITIZE" OFF)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The simulator matches a GPU bit for bit, so the host compiler may fuse nothing.
add_compile_options(-ffp-contract=off)
add_compile_definitions(_GNU_SOURCE)
include_directories(${PROJECT_SOURCE_DIR})
if(SLICEPROOF_SANITIZE)
  # Sanitized code takes twice as long to compile at -O2, and runs little faster.
  set(CMAKE_C_FLAGS_RELEASE "-O1")
  add_compile_definitions(SLICEPROOF_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
endif()
if(SLICEPROOF_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Makes the calling folder's C files one static library, under the strict warnings.
function(sliceproof_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_compile_options(${name} PRIVATE -Wall -Wextra -Wconversion -Wshadow -Wmissing-prototypes
                         $<$<BOOL:${SLICEPROOF_WERROR}>:-Werror>)
endfunction()

# Compiles a text file of the calling folder into a library, as `const char SYMBOL[]`.
function(sliceproof_embed name symbol file)
  file(READ ${file} digits HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${digits}")
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${symbol}.c)
  file(CONFIGURE OUTPUT ${generated} CONTENT "const char ${symbol}[] = {${characters}0};\n" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  target_sources(${name} PRIVATE ${generated})
endfunction()

add_subdirectory(model)
add_subdirectory(sim)

add_subdirectory(verify)
add_subdirectory(gpu)
add_subdirectory(cli)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
