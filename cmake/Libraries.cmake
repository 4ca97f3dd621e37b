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
  set_target_properties(uvsplat_${name} PROPERTIES UNITY_BUILD ${UVSPLAT_UNITY} UNITY_BUILD_BATCH_SIZE 16)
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

# uvsplat_vector_code(TARGET FILE...) names the files that Highway compiles for each instruction set.
function(uvsplat_vector_code target)
  target_link_libraries(${target} PRIVATE hwy::hwy)
  # The kernels need a vector's length at compile time, which rules out SVE.
  target_compile_definitions(${target} PRIVATE
    "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)" HWY_BROKEN_EMU128=0)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
