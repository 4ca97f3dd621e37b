include(GlShaders)
pkg_check_modules(EPOXY REQUIRED IMPORTED_TARGET epoxy)

uvsplat_library(gl
  SOURCES context.cpp objects.cpp programs.cpp sample_buffers.cpp sprite_canvas.cpp
  PUBLIC uvsplat_raster PkgConfig::EPOXY
  PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(uvsplat_gl PRIVATE EGL_NO_X11)
uvsplat_gl_shaders(uvsplat_gl
  raster/degrid.comp raster/resolve.comp raster/select.comp raster/splat.vert
  raster/splat1.frag raster/splat2.frag raster/splat3.frag raster/splat4.frag)
