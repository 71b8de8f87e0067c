include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_executable(write_manual manual/main.c)
target_link_libraries(write_manual PRIVATE cli)
set_target_properties(write_manual PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
add_custom_command(OUTPUT sliceproof.1 COMMAND write_manual > sliceproof.1 DEPENDS write_manual)
add_custom_target(manual ALL DEPENDS sliceproof.1)

write_basic_package_version_file(sliceproof-config-version.cmake COMPATIBILITY SameMajorVersion
                                 ARCH_INDEPENDENT)

set(data ${CMAKE_INSTALL_DATADIR}/sliceproof)
set(cmake_package ${CMAKE_INSTALL_DATADIR}/cmake/sliceproof)
install(EXPORT sliceproof-targets NAMESPACE sliceproof:: DESTINATION ${cmake_package})
install(FILES sliceproof-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/sliceproof-config-version.cmake
        DESTINATION ${cmake_package})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sliceproof.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES sliceproof.schema.json workflow.yml DESTINATION ${data})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/specs DESTINATION ${data})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The sliceproof project")
set(CPACK_PACKAGE_DESCRIPTION
    "Reads a short spec of a kernel, its CUDA source or an MSCCL++ plan, and proves it right at\n\
all sizes or gives the smallest that fails. Finds races and deadlocks on the CPU.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
