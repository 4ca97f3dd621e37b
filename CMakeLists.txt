cmake_minimum_required(VERSION 3.25)
project(uvsplat VERSION 0.1.0 LANGUAGES C CXX)

option(UVSPLAT_MEASUREMENT_SETS "Read and write Measurement Sets (needs casacore)" ON)
option(UVSPLAT_TESTS "Build the tests" ON)
option(UVSPLAT_WERROR "Treat compiler warnings as errors" OFF)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(Toolchain)
include(Dependencies)
include(Libraries)
include(Embed)

add_subdirectory(engine)
add_subdirectory(compute)
add_subdirectory(api)
add_subdirectory(cli)

if(UVSPLAT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
