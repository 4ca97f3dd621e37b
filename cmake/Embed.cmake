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

# uvsplat_declare_embedded(HEADER SYMBOL...) writes a header that declares these symbols.
function(uvsplat_declare_embedded header)
  list(JOIN ARGN ", " symbols)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/${header}" CONTENT
    "#pragma once\n#include <string_view>\nnamespace uvsplat::embedded {\nextern const std::string_view ${symbols};\n}\n")
endfunction()

# uvsplat_shaders(TARGET FOLDER...) embeds the SPIR-V of the shaders in these folders. For the
# folder clean it writes "spirv/clean.hpp", which declares peak.comp as embedded::clean_peak_comp.
function(uvsplat_shaders target)
  foreach(folder IN LISTS ARGN)
    file(GLOB shaders CONFIGURE_DEPENDS RELATIVE "${PROJECT_SOURCE_DIR}/shaders"
         "${PROJECT_SOURCE_DIR}/shaders/${folder}/*")
    list(FILTER shaders INCLUDE REGEX "\\.(comp|frag|vert)$")
    file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/generated/spirv/${folder}")
    set(symbols "")
    foreach(shader IN LISTS shaders)
      string(MAKE_C_IDENTIFIER "${shader}" symbol)
      list(APPEND symbols ${symbol})
      set(binary "${PROJECT_BINARY_DIR}/generated/spirv/${shader}.spv")
      add_custom_command(
        OUTPUT "${binary}"
        COMMAND Vulkan::glslc -O -Werror --target-env=vulkan1.1 -I "${PROJECT_SOURCE_DIR}"
                -MD -MF "${binary}.d" "${PROJECT_SOURCE_DIR}/shaders/${shader}" -o "${binary}"
        DEPENDS "${PROJECT_SOURCE_DIR}/shaders/${shader}"
        DEPFILE "${binary}.d"
        VERBATIM)
      uvsplat_embed(${target} ${symbol} "${binary}")
    endforeach()
    uvsplat_declare_embedded(spirv/${folder}.hpp ${symbols})
  endforeach()
  target_include_directories(${target} SYSTEM PUBLIC "${PROJECT_BINARY_DIR}/generated")
endfunction()
