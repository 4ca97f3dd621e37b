uvsplat_library(subgridders
  SOURCES cpu_subgridder.cpp subgrid_kernels.cpp vulkan_subgridder.cpp
  PUBLIC uvsplat_gpu uvsplat_idg
  PRIVATE hwy::hwy)
get_target_property(highway_targets uvsplat_cpu COMPILE_DEFINITIONS)
target_compile_definitions(uvsplat_subgridders PRIVATE ${highway_targets})
uvsplat_shaders(uvsplat_subgridders
  idg/deal.comp idg/merge.comp idg/predict.comp idg/sum.comp idg/transform.comp)
