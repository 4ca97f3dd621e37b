uvsplat_library(probe
  SOURCES pixel_sum.cpp probe.cpp sky_response.cpp
  PUBLIC uvsplat_ops
  PRIVATE uvsplat_cpu uvsplat_effects)
uvsplat_vector_code(uvsplat_probe pixel_sum.cpp)
