uvsplat_library(groups
  SOURCES beams_in_image.cpp grouped_operator.cpp reprojection.cpp snapshot_plan.cpp snapshots.cpp
  PUBLIC uvsplat_effects uvsplat_kernels uvsplat_ops)
