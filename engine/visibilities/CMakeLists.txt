uvsplat_library(visibilities
  SOURCES auto_geometry.cpp compress.cpp run_merger.cpp thermal_noise.cpp uv_cut.cpp verify.cpp
          weighting.cpp
  PUBLIC uvsplat_kernels)
