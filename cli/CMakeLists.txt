pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

sliceproof_library(cli)
sliceproof_embed(cli page_style formats/html/page.css)
target_compile_definitions(cli PUBLIC SLICEPROOF_VERSION="${PROJECT_VERSION}")
target_link_libraries(cli PUBLIC $<TARGET_NAME_IF_EXISTS:gpu> $<TARGET_NAME_IF_EXISTS:verify>
                      $<TARGET_NAME_IF_EXISTS:sim> model PkgConfig::JANSSON Threads::Threads)

add_executable(sliceproof main.c)
target_link_libraries(sliceproof PRIVATE cli)
install(TARGETS sliceproof EXPORT sliceproof-targets)

add_subdirectory(package)
