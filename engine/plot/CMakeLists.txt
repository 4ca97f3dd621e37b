pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)
find_file(UVSPLAT_FONT DejaVuSans.ttf REQUIRED
  PATHS /usr/share/fonts /usr/local/share/fonts
  PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF
  DOC "The font of the plots (Debian: fonts-dejavu-core)")

uvsplat_library(plot
  SOURCES canvas.cpp captions.cpp colour_map.cpp font.cpp image_levels.cpp preview.cpp resample.cpp
          rgb_png.cpp sexagesimal.cpp sky_axes.cpp stretch.cpp svg_chart.cpp ticks.cpp
  PUBLIC uvsplat_core
  PRIVATE PNG::PNG PkgConfig::STB)
uvsplat_embed(uvsplat_plot dejavu_sans "${UVSPLAT_FONT}")
