uvsplat_library(convolvers
  SOURCES cpu_convolver.cpp cpu_table.cpp device_convolver.cpp device_table.cpp
  PUBLIC uvsplat_gpu uvsplat_projection
  PRIVATE uvsplat_cpu uvsplat_fourier)
uvsplat_shaders(uvsplat_convolvers
  projection/atomic_add.comp projection/atomic_swap.comp projection/degrid.comp
  projection/find_bins.comp projection/flush_buffer.comp projection/flush_texture.comp
  projection/gather.comp projection/romein_add.comp projection/romein_swap.comp
  projection/sprite.frag projection/sprite.vert projection/table_collect.comp
  projection/table_screens.comp projection/table_spread.comp)
