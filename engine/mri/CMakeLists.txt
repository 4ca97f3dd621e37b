pkg_check_modules(QHULL REQUIRED IMPORTED_TARGET qhull_r)

uvsplat_library(kspace
  SOURCES burs.cpp convex_cell.cpp kspace.cpp qhull.cpp voronoi.cpp
  PUBLIC uvsplat_arrays
  PRIVATE Eigen3::Eigen PkgConfig::QHULL)
