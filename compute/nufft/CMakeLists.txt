uvsplat_library(nufft_compute
  SOURCES cpu_nufft.cpp device_nufft.cpp host_grid.cpp plan.cpp spreading.cpp tiled_points.cpp
  PUBLIC uvsplat_backend uvsplat_kernels
  PRIVATE uvsplat_cpu uvsplat_fourier)
uvsplat_vector_code(uvsplat_nufft_compute spreading.cpp)
