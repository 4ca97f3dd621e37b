uvsplat_library(effects
  SOURCES beam_file.cpp primary_beam.cpp smooth_image.cpp
  PUBLIC uvsplat_core
  PRIVATE uvsplat_io)
