uvsplat_library(arrays
  SOURCES array_file.cpp cfl.cpp npy.cpp number_array.cpp
  PUBLIC uvsplat_io)
