uvsplat_library(nufft
  SOURCES nufft.cpp nufft_choice.cpp
  PUBLIC uvsplat_nufft_compute
  PRIVATE uvsplat_api uvsplat_gridders uvsplat_raster)
target_include_directories(uvsplat_nufft PUBLIC "${PROJECT_SOURCE_DIR}/api/include")
