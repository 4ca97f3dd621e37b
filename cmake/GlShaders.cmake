# uvsplat_gl_shaders(TARGET raster/splat.vert ...) embeds each Vulkan shader as OpenGL source, and
# writes "glsl/raster/splat.vert.hpp", which declares it as uvsplat::embedded::gl_raster_splat_vert.
# The macro OPENGL is defined, for the lines that have to differ.
function(uvsplat_gl_shaders target)
  set(script "${PROJECT_SOURCE_DIR}/cmake/WriteGlShader.cmake")
  foreach(shader IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER "gl_${shader}" symbol)
    set(source "${PROJECT_SOURCE_DIR}/shaders/${shader}")
    set(text "${PROJECT_BINARY_DIR}/generated/glsl/${shader}")
    set(glslc Vulkan::glslc -DOPENGL -I "${PROJECT_SOURCE_DIR}")
    file(CONFIGURE OUTPUT "${text}.hpp" CONTENT
      "#pragma once\n#include <string_view>\nnamespace uvsplat::embedded {\nextern const std::string_view ${symbol};\n}\n")
    add_custom_command(
      OUTPUT "${text}"
      COMMAND ${glslc} -M -MT "${text}" "${source}" -o "${text}.d"
      COMMAND ${glslc} -E "${source}" -o "${text}.i"
      COMMAND ${CMAKE_COMMAND} "-DINPUT=${text}.i" "-DOUTPUT=${text}" -P "${script}"
      DEPENDS "${source}" "${script}"
      DEPFILE "${text}.d"
      VERBATIM)
    uvsplat_embed(${target} ${symbol} "${text}")
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/generated")
endfunction()
