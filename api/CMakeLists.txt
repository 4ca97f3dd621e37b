uvsplat_library(api
  SOURCES gridder_choice.cpp image_job.cpp image_outputs.cpp imaging_options.cpp loaded_data.cpp
          mask.cpp registry.cpp
  PUBLIC uvsplat_imaging uvsplat_io uvsplat_sim uvsplat_visibilities uvsplat_gpu
  PRIVATE uvsplat_clean uvsplat_cpu uvsplat_fourier uvsplat_plot uvsplat_raster)
target_sources(uvsplat_api PRIVATE host_gridders.cpp)
target_link_libraries(uvsplat_api PRIVATE uvsplat_direct)
