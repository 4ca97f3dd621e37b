uvsplat_library(backend
  SOURCES vulkan_backend.cpp vulkan_image.cpp
  PUBLIC uvsplat_gpu uvsplat_ops)
