uvsplat_library(clean
  SOURCES bright_pixels.cpp clark.cpp hogbom.cpp minor_cycle.cpp psf_lookup.cpp
  PUBLIC uvsplat_backend)
uvsplat_shaders(uvsplat_clean
  clean/add_components.comp
  clean/clark_activate.comp clean/clark_histogram.comp clean/clark_iterate.comp
  clean/clark_list.comp clean/clark_sidelobe.comp clean/clark_subtract.comp clean/clark_update.comp
  clean/hogbom_pick.comp clean/hogbom_subtract.comp)
