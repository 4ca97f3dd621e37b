uvsplat_library(ops SOURCES deconvolver.cpp search_image.cpp product_operators.cpp w_stacking.cpp PUBLIC uvsplat_core)
