uvsplat_library(compare
  SOURCES cases.cpp comparison.cpp heat.cpp tconvolve.cpp verdict.cpp
  PUBLIC uvsplat_api
  PRIVATE uvsplat_backend)
