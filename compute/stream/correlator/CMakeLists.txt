uvsplat_library(fx
  SOURCES cpu_engine.cpp product_kernels.cpp vulkan_engine.cpp
  PUBLIC uvsplat_gpu
  PRIVATE uvsplat_cpu uvsplat_fourier)
uvsplat_vector_code(uvsplat_fx product_kernels.cpp)
uvsplat_shaders(uvsplat_fx
  correlate/arrange.comp correlate/multiply_shared.comp correlate/multiply_subgroup.comp)
