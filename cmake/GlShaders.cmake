# uvsplat_gl_shaders(TARGET raster splat.vert ...) embeds these Vulkan shaders of one folder as OpenGL
# source, and writes "glsl/raster.hpp", which declares embedded::gl_raster_splat_vert and the rest.
# The macro OPENGL is defined, for the lines that have to differ.
function(uvsplat_gl_shaders target folder)
  set(script "${PROJECT_SOURCE_DIR}/cmake/WriteGlShader.cmake")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/generated/glsl/${folder}")
  set(symbols "")
  list(TRANSFORM ARGN PREPEND ${folder}/ OUTPUT_VARIABLE shaders)
  foreach(shader IN LISTS shaders)
    string(MAKE_C_IDENTIFIER "gl_${shader}" symbol)
    list(APPEND symbols ${symbol})
    set(source "${PROJECT_SOURCE_DIR}/shaders/${shader}")
    set(text "${PROJECT_BINARY_DIR}/generated/glsl/${shader}")
    set(glslc Vulkan::glslc -DOPENGL -I "${PROJECT_SOURCE_DIR}")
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
  uvsplat_declare_embedded(glsl/${folder}.hpp ${symbols})
  target_include_directories(${target} SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/generated")
endfunction()
