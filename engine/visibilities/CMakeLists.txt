uvsplat_library(visibilities
  SOURCES auto_geometry.cpp exclusions.cpp exclusions_file.cpp ripple.cpp
          thermal_noise.cpp uv_cut.cpp verify.cpp weighting.cpp
  PUBLIC uvsplat_kernels)
