uvsplat_library(minor
  SOURCES convolver.cpp cycle.cpp general_clean.cpp scale_kernel.cpp scales.cpp workspace.cpp
  PUBLIC uvsplat_ops uvsplat_kernels)
