if(UVSPLAT_OPENGL)
  uvsplat_library(raster_gl SOURCES gl_backend.cpp gl_gridder.cpp PUBLIC uvsplat_cpu uvsplat_gpu
    PRIVATE uvsplat_gl)
else()
  uvsplat_library(raster_gl SOURCES not_built.cpp PUBLIC uvsplat_cpu uvsplat_gpu)
endif()
