uvsplat_library(backend
  SOURCES pixel_scan.cpp vulkan_backend.cpp vulkan_image.cpp vulkan_pixels.cpp vulkan_statistics.cpp
  PUBLIC uvsplat_gpu uvsplat_ops)
uvsplat_shaders(uvsplat_backend
  backend/add_points.comp backend/apply.comp backend/interpolate.comp backend/row_squares.comp
  backend/mark_above.comp backend/sample_pixels.comp backend/statistics.comp)
