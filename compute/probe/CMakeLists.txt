uvsplat_library(probe
  SOURCES pixel_sum.cpp probe.cpp sky_response.cpp
  PUBLIC uvsplat_ops
  PRIVATE hwy::hwy uvsplat_cpu uvsplat_effects)
# The same instruction sets as the vector code that it shares.
target_compile_definitions(uvsplat_probe PRIVATE $<TARGET_PROPERTY:uvsplat_cpu,COMPILE_DEFINITIONS>)
