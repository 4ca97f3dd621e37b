uvsplat_library(nufft_compute
  SOURCES cpu_nufft.cpp host_grid.cpp plan.cpp spreading.cpp tiled_points.cpp
  PUBLIC uvsplat_kernels
  PRIVATE hwy::hwy uvsplat_cpu)
target_compile_definitions(uvsplat_nufft_compute PRIVATE
  $<TARGET_PROPERTY:uvsplat_cpu,COMPILE_DEFINITIONS>)
