uvsplat_library(effects
  SOURCES beam_file.cpp effect_cards.cpp jones_screens.cpp jones_screens_file.cpp mueller.cpp
          primary_beam.cpp screen_power.cpp smooth_image.cpp
  PUBLIC uvsplat_core
  PRIVATE uvsplat_io PkgConfig::CFITSIO PkgConfig::ERFA)
