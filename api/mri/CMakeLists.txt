uvsplat_library(mri
  SOURCES image_file.cpp iterations.cpp reconstruction.cpp
  PUBLIC uvsplat_kspace uvsplat_nufft
  PRIVATE uvsplat_plot)
