uvsplat_library(kernels
  SOURCES correction.cpp kernel.cpp kernel_request.cpp kernel_tuning.cpp
          plan.cpp sample_extent.cpp sample_order.cpp w_planes.cpp
  PUBLIC uvsplat_core
  PRIVATE Eigen3::Eigen)
