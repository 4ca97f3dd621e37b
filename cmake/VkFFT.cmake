# Defines uvsplat_vkfft: VkFFT's header, and the glslang that it compiles its shaders with.
find_path(VKFFT_INCLUDE_DIR vkFFT.h PATH_SUFFIXES VkFFT vkFFT REQUIRED)
find_package(SPIRV-Tools REQUIRED)
find_package(SPIRV-Tools-opt REQUIRED)
find_package(glslang REQUIRED)

add_library(uvsplat_vkfft INTERFACE)
target_compile_definitions(uvsplat_vkfft INTERFACE VKFFT_BACKEND=0)
target_link_libraries(uvsplat_vkfft INTERFACE glslang::glslang glslang::SPIRV)

# VkFFT 1.2 fills glslang's resource struct by position, and glslang 12 has nine more fields in it.
file(READ "${VKFFT_INCLUDE_DIR}/vkFFT.h" header)
set(last_common_field "/* .maxMeshViewCountNV = */ 4,")
string(FIND "${header}" "${last_common_field}" found)
if(found GREATER -1 AND NOT header MATCHES "maxMeshViewCountEXT")
  string(REPLACE "${last_common_field}" "${last_common_field} 256, 256, 128, 128, 128, 128, 128, 128, 4,"
         header "${header}")
  set(mended "${PROJECT_BINARY_DIR}/vkfft")
  file(WRITE "${mended}/vkFFT.h.new" "${header}")
  file(COPY_FILE "${mended}/vkFFT.h.new" "${mended}/vkFFT.h" ONLY_IF_DIFFERENT)
  target_include_directories(uvsplat_vkfft SYSTEM INTERFACE "${mended}")
else()
  get_target_property(glslang_includes glslang::glslang INTERFACE_INCLUDE_DIRECTORIES)
  list(TRANSFORM glslang_includes APPEND /glslang/Include)
  target_include_directories(uvsplat_vkfft SYSTEM INTERFACE "${VKFFT_INCLUDE_DIR}" ${glslang_includes})
endif()
unset(header)
