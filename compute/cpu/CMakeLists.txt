uvsplat_library(cpu
  SOURCES clark.cpp cpu_backend.cpp cpu_gridder.cpp cpu_operator.cpp cpu_pixels.cpp cpu_transform.cpp fftw_plan.cpp
          hogbom.cpp pixel_kernels.cpp polynomials.cpp screen_kernels.cpp tile_kernels.cpp tiles.cpp
          bright_pixels.cpp list_clean.cpp minor_primitives.cpp
  PUBLIC uvsplat_minor
  PRIVATE PkgConfig::FFTW)
uvsplat_vector_code(uvsplat_cpu pixel_kernels.cpp screen_kernels.cpp tile_kernels.cpp)
