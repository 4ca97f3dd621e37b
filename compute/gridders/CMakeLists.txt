uvsplat_library(gridders
  SOURCES atomic.cpp binned.cpp compute_gridder.cpp gather.cpp launch.cpp overflow.cpp romein.cpp
  PUBLIC uvsplat_raster
  PRIVATE uvsplat_cpu)
uvsplat_shaders(uvsplat_gridders
  gridders/add_cells.comp gridders/atomic_add.comp gridders/atomic_swap.comp
  gridders/binned_add.comp gridders/binned_swap.comp gridders/gather.comp gridders/resolve.comp
  gridders/romein_add.comp gridders/romein_swap.comp)
