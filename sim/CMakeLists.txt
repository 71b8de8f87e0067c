sliceproof_library(sim)
target_link_libraries(sim PUBLIC model PRIVATE Threads::Threads)
# The loops over lanes are written for the vectorizer, which -O2 holds back.
if(NOT SLICEPROOF_SANITIZE)
  target_compile_options(sim PRIVATE $<$<CONFIG:Release>:-O3>)
endif()
target_compile_options(sim PRIVATE -fno-math-errno -fno-trapping-math)
