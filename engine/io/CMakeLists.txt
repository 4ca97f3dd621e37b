uvsplat_library(io
  SOURCES fits_file.cpp input_file.cpp output_file.cpp
  PUBLIC uvsplat_core
  PRIVATE PkgConfig::CFITSIO ZLIB::ZLIB)
