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

# Gives a target the sources of one folder, in batches that are each compiled as one file. CMake's
# own unity files hold absolute paths, which would keep two checkouts from sharing a compiler cache.
function(uvsplat_batches target folder)
  set(sources ${ARGN})
  while(sources)
    list(SUBLIST sources 0 16 batch)
    list(REMOVE_ITEM sources ${batch})
    list(LENGTH sources left)
    math(EXPR number "(${left} + 15) / 16")
    list(TRANSFORM batch REPLACE ".+" "#include \"\\0\"\n")
    list(JOIN batch "" text)
    set(file "${PROJECT_BINARY_DIR}/unity/${folder}_${number}.cpp")
    file(CONFIGURE OUTPUT "${file}" CONTENT "${text}")
    target_sources(${target} PRIVATE "${file}")
  endwhile()
endfunction()

# uvsplat_library(NAME [EXCEPT FILE_OR_FOLDER...] [NOT_BUILT FOLDER...] [PUBLIC ...] [PRIVATE ...]
# [PRECOMPILE HEADER...]) makes the target uvsplat_NAME from this folder and those below it.
# A folder that is NOT_BUILT gives only its not_built.cpp, which the others leave out.
function(uvsplat_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "EXCEPT;NOT_BUILT;PUBLIC;PRIVATE;PRECOMPILE")
  set(target uvsplat_${name})
  add_library(${target} STATIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *.cpp)
  list(FILTER sources EXCLUDE REGEX "not_built.cpp$")
  foreach(path IN LISTS arg_EXCEPT arg_NOT_BUILT)
    list(FILTER sources EXCLUDE REGEX "^${path}(/|$)")
  endforeach()
  list(TRANSFORM arg_NOT_BUILT APPEND /not_built.cpp)
  set(folders "")
  foreach(source IN LISTS sources arg_NOT_BUILT)
    get_source_file_property(alone ${source} SKIP_UNITY_BUILD_INCLUSION)
    if(alone OR NOT UVSPLAT_UNITY)
      target_sources(${target} PRIVATE ${source})
      continue()
    endif()
    file(RELATIVE_PATH source "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/${source}")
    cmake_path(GET source PARENT_PATH folder)
    list(APPEND folders ${folder})
    list(APPEND in_${folder} ${source})
  endforeach()
  list(REMOVE_DUPLICATES folders)
  foreach(folder IN LISTS folders)
    uvsplat_batches(${target} ${folder} ${in_${folder}})
  endforeach()

  target_link_libraries(${target} PUBLIC uvsplat_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_PRECOMPILE)
    target_precompile_headers(${target} PRIVATE ${arg_PRECOMPILE})
  else()
    target_precompile_headers(${target} REUSE_FROM uvsplat_headers)
  endif()
endfunction()

# uvsplat_compile_with(OPTION FILE...) is for options that a batch or a precompiled header cannot
# share. It comes before uvsplat_library.
function(uvsplat_compile_with option)
  set_source_files_properties(${ARGN} PROPERTIES
    COMPILE_OPTIONS "${option}" SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
