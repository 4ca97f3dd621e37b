# uvsplat_embed(TARGET SYMBOL FILE) compiles FILE's bytes into TARGET. Declare them as
#   namespace uvsplat::embedded { extern const std::string_view SYMBOL; }
function(uvsplat_embed target symbol file)
  set(definition "${CMAKE_CURRENT_BINARY_DIR}/embedded_${symbol}.inc")
  add_custom_command(
    OUTPUT "${definition}"
    COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} "-DINPUT=${file}" "-DOUTPUT=${definition}"
            -P "${PROJECT_SOURCE_DIR}/cmake/WriteEmbedded.cmake"
    DEPENDS "${file}" "${PROJECT_SOURCE_DIR}/cmake/WriteEmbedded.cmake"
    VERBATIM)
  target_sources(${target} PRIVATE "${definition}")

  # One source includes all of a target's data.
  get_target_property(earlier ${target} UVSPLAT_EMBEDDED)
  set_property(TARGET ${target} APPEND_STRING PROPERTY UVSPLAT_EMBEDDED "#include \"embedded_${symbol}.inc\"\n")
  if(NOT earlier)
    set(source "${CMAKE_CURRENT_BINARY_DIR}/${target}_embedded.cpp")
    file(GENERATE OUTPUT "${source}" CONTENT "$<TARGET_PROPERTY:${target},UVSPLAT_EMBEDDED>")
    target_sources(${target} PRIVATE "${source}")
    uvsplat_compile_with(-Wno-overlength-strings "${source}")
  endif()
endfunction()

# uvsplat_shaders(TARGET clean ...) embeds the SPIR-V of the shaders in these folders. For
# clean/peak.comp it writes "spirv/clean/peak.comp.hpp", which declares embedded::clean_peak_comp.
function(uvsplat_shaders target)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/shaders/\\0/*" OUTPUT_VARIABLE patterns)
  file(GLOB shaders CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/shaders" ${patterns})
  list(FILTER shaders INCLUDE REGEX "\\.(comp|frag|vert)$")
  foreach(shader IN LISTS shaders)
    string(MAKE_C_IDENTIFIER "${shader}" symbol)
    set(binary "${PROJECT_BINARY_DIR}/generated/spirv/${shader}.spv")
    file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/spirv/${shader}.hpp" CONTENT
      "#pragma once\n#include <string_view>\nnamespace uvsplat::embedded {\nextern const std::string_view ${symbol};\n}\n")
    add_custom_command(
      OUTPUT "${binary}"
      COMMAND Vulkan::glslc -O -Werror --target-env=vulkan1.1 -I "${PROJECT_SOURCE_DIR}"
              -MD -MF "${binary}.d" "${PROJECT_SOURCE_DIR}/shaders/${shader}" -o "${binary}"
      DEPENDS "${PROJECT_SOURCE_DIR}/shaders/${shader}"
      DEPFILE "${binary}.d"
      VERBATIM)
    uvsplat_embed(${target} ${symbol} "${binary}")
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC "${PROJECT_BINARY_DIR}/generated")
endfunction()
