uvsplat_library(idg
  SOURCES channels.cpp idg_operators.cpp idg_plan.cpp partition.cpp pixel_tables.cpp screen_fit.cpp
          work_estimate.cpp
  PUBLIC uvsplat_effects uvsplat_kernels uvsplat_ops
  PRIVATE Eigen3::Eigen)
