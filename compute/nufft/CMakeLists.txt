uvsplat_library(nufft_compute
  SOURCES cpu_nufft.cpp device_nufft.cpp host_grid.cpp plan.cpp spreading.cpp tiled_points.cpp
  PUBLIC uvsplat_backend uvsplat_kernels
  PRIVATE hwy::hwy uvsplat_cpu uvsplat_fourier)
target_compile_definitions(uvsplat_nufft_compute PRIVATE
  $<TARGET_PROPERTY:uvsplat_cpu,COMPILE_DEFINITIONS>)
