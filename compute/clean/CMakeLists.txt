uvsplat_library(clean
  SOURCES bright_pixels.cpp clark.cpp hogbom.cpp list_clean.cpp minor_cycle.cpp minor_primitives.cpp
          psf_lookup.cpp
  PUBLIC uvsplat_backend uvsplat_minor
  PRIVATE uvsplat_fourier)
uvsplat_shaders(uvsplat_clean
  clean/add_components.comp
  clean/clark_activate.comp clean/clark_histogram.comp clean/clark_iterate.comp
  clean/clark_list.comp clean/clark_sidelobe.comp clean/clark_subtract.comp clean/clark_update.comp
  clean/hogbom_pick.comp clean/hogbom_subtract.comp
  clean/add_copies.comp clean/gather.comp clean/list_pick.comp clean/list_update.comp
  clean/multiply.comp)
