uvsplat_library(kernels
  SOURCES correction.cpp kernel.cpp plan.cpp sample_extent.cpp w_planes.cpp
  PUBLIC uvsplat_core
  PRIVATE Eigen3::Eigen)
