uvsplat_library(fx
  SOURCES cpu_engine.cpp product_kernels.cpp vulkan_engine.cpp
  PUBLIC uvsplat_gpu
  PRIVATE uvsplat_cpu uvsplat_fourier hwy::hwy)
get_target_property(highway_targets uvsplat_cpu COMPILE_DEFINITIONS)
target_compile_definitions(uvsplat_fx PRIVATE ${highway_targets})
uvsplat_shaders(uvsplat_fx
  correlate/arrange.comp correlate/multiply_shared.comp correlate/multiply_subgroup.comp)
