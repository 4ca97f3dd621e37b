uvsplat_library(raster
  SOURCES batches.cpp canvas_gridder.cpp device_samples.cpp lookup_tables.cpp raster_gridder.cpp
          sample_packing.cpp sprite_layout.cpp sprites.cpp table_contents.cpp
  PUBLIC uvsplat_gpu uvsplat_kernels)
uvsplat_shaders(uvsplat_raster
  raster/degrid.comp raster/resolve.comp raster/select.comp raster/splat.vert
  raster/products2.frag raster/products3.frag raster/products4.frag
  raster/splat1.frag raster/splat2.frag raster/splat3.frag raster/splat4.frag)
