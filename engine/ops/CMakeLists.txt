uvsplat_library(ops
  SOURCES deconvolver.cpp flat_noise.cpp product_operators.cpp search_image.cpp w_stacking.cpp
  PUBLIC uvsplat_core)
