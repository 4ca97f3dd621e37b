file(GLOB sources CONFIGURE_DEPENDS
     *.cpp methods/*.cpp options/*.cpp planes/*.cpp predict/*.cpp ranks/*.cpp)
uvsplat_library(api
  SOURCES ${sources}
  PUBLIC uvsplat_groups uvsplat_imaging uvsplat_io uvsplat_probe uvsplat_scratch uvsplat_sim
         uvsplat_visibilities uvsplat_gpu
  PRIVATE uvsplat_clean uvsplat_cpu uvsplat_direct uvsplat_fourier uvsplat_gridders uvsplat_plot
          uvsplat_convolvers uvsplat_raster uvsplat_raster_gl uvsplat_subgridders)

add_subdirectory(compare)
add_subdirectory(correlate)
add_subdirectory(nufft)
add_subdirectory(report)
add_subdirectory(search)
add_subdirectory(mri)
if(UVSPLAT_VIEWER)
  add_subdirectory(live)
endif()
