# Parsing the standard library is half of a typical file's compile time, so it is done once.
# GCC can crash on a header that was precompiled at another level of optimisation.
set(UVSPLAT_STANDARD_HEADERS
  <algorithm> <array> <chrono> <cmath> <complex> <filesystem> <functional> <map> <memory> <mutex>
  <numeric> <optional> <span> <stop_token> <string> <vector> <fmt/core.h>)

function(uvsplat_precompile target)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/empty.cpp" CONTENT "")
  add_library(${target} OBJECT "${PROJECT_BINARY_DIR}/generated/empty.cpp")
  target_link_libraries(${target} PRIVATE uvsplat_options fmt::fmt)
  target_precompile_headers(${target} PRIVATE ${UVSPLAT_STANDARD_HEADERS} ${ARGN})
endfunction()
uvsplat_precompile(uvsplat_headers)

# uvsplat_library(NAME SOURCES ... [PUBLIC ...] [PRIVATE ...] [PRECOMPILE ...]) makes the target
# uvsplat_NAME. PRECOMPILE names headers to take the place of the shared ones.
function(uvsplat_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;PUBLIC;PRIVATE;PRECOMPILE")
  add_library(uvsplat_${name} STATIC ${arg_SOURCES})
  target_link_libraries(uvsplat_${name} PUBLIC uvsplat_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_PRECOMPILE)
    target_precompile_headers(uvsplat_${name} PRIVATE ${arg_PRECOMPILE})
  else()
    target_precompile_headers(uvsplat_${name} REUSE_FROM uvsplat_headers)
  endif()
endfunction()

# uvsplat_compile_with(OPTION FILE...) is for options that a precompiled header cannot share.
function(uvsplat_compile_with option)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${option}" SKIP_PRECOMPILE_HEADERS ON)
endfunction()
