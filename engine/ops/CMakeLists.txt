uvsplat_library(ops SOURCES w_stacking.cpp PUBLIC uvsplat_core)
