uvsplat_library(projection
  SOURCES projection_cost.cpp projection_gridder.cpp projection_plan.cpp projection_planner.cpp
          sample_layout.cpp screen.cpp
  PUBLIC uvsplat_kernels)
