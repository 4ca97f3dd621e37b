uvsplat_library(ops SOURCES deconvolver.cpp w_stacking.cpp PUBLIC uvsplat_core)
