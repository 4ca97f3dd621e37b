uvsplat_library(fourier
  SOURCES row_transform.cpp screen_table.cpp vkfft_plan.cpp volume_transform.cpp vulkan_transform.cpp
  PUBLIC uvsplat_backend uvsplat_kernels
  PRIVATE uvsplat_vkfft)
uvsplat_shaders(uvsplat_fourier
  fourier/collect_columns.comp fourier/collect_image.comp fourier/collect_rows.comp
  fourier/split_image.comp fourier/split_rows.comp)
# VkFFT's code generator is huge and runs once, so optimising it only slows the build.
uvsplat_compile_with(-O0 vkfft_plan.cpp)
