uvsplat_library(direct
  SOURCES direct_operator.cpp fringe_kernels.cpp quadrant.cpp
  PUBLIC uvsplat_cpu)
uvsplat_vector_code(uvsplat_direct fringe_kernels.cpp)
