uvsplat_library(visibilities
  SOURCES auto_geometry.cpp compress.cpp exclusions.cpp exclusions_file.cpp ripple.cpp run_merger.cpp
          thermal_noise.cpp uv_cut.cpp verify.cpp weighting.cpp
  PUBLIC uvsplat_kernels)
