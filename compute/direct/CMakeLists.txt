uvsplat_library(direct
  SOURCES direct_operator.cpp fringe_kernels.cpp quadrant.cpp
  PUBLIC uvsplat_cpu
  PRIVATE hwy::hwy)
# The same instruction sets as the vector code that it shares.
target_compile_definitions(uvsplat_direct PRIVATE $<TARGET_PROPERTY:uvsplat_cpu,COMPILE_DEFINITIONS>)
