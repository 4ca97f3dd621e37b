set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Relative paths let every checkout share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
endif()

if(UVSPLAT_SANITIZER)
  add_compile_options(-fsanitize=${UVSPLAT_SANITIZER} -fno-sanitize-recover=all -O1 -g1)
  add_link_options(-fsanitize=${UVSPLAT_SANITIZER})
endif()

add_library(uvsplat_options INTERFACE)
target_include_directories(uvsplat_options INTERFACE "${PROJECT_SOURCE_DIR}")
# Vulkan is loaded when it is used.
target_compile_definitions(uvsplat_options INTERFACE VK_NO_PROTOTYPES)
target_compile_options(uvsplat_options INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
  -fno-math-errno -fno-trapping-math -fno-semantic-interposition
  -fPIC -Wno-error=invalid-pch
  $<$<BOOL:${UVSPLAT_WERROR}>:-Werror>)
# Without optimisation, fmt's pragma for -Og leaks out of a precompiled header, and breaks Eigen.
target_compile_options(uvsplat_options INTERFACE "$<$<NOT:$<CONFIG:Release>>:-DFMT_GCC_PRAGMA(text)=>")
