uvsplat_library(subgridders
  SOURCES cpu_subgridder.cpp subgrid_kernels.cpp vulkan_subgridder.cpp
  PUBLIC uvsplat_gpu uvsplat_idg)
uvsplat_vector_code(uvsplat_subgridders subgrid_kernels.cpp)
uvsplat_shaders(uvsplat_subgridders
  idg/deal.comp idg/merge.comp idg/predict.comp idg/sum.comp idg/transform.comp)
