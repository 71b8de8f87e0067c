pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)

sliceproof_library(model)
target_link_libraries(model PUBLIC m PRIVATE PkgConfig::YAML PkgConfig::JANSSON)
