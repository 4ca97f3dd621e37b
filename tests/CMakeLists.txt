find_package(GTest REQUIRED)
include(GoogleTest)

# CTest runs this first, so that no test writes to the user's own cache.
file(CONFIGURE OUTPUT own_cache.cmake
  CONTENT "set(ENV{UVSPLAT_CACHE_DIR} \"${CMAKE_CURRENT_BINARY_DIR}/cache\")\n")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_BINARY_DIR}/own_cache.cmake")

add_library(uvsplat_test_support STATIC support/files.cpp support/synthetic.cpp)
target_link_libraries(uvsplat_test_support PUBLIC uvsplat_engine GTest::gmock GTest::gtest)
add_library(uvsplat_test_devices STATIC support/devices.cpp)
target_link_libraries(uvsplat_test_devices PUBLIC uvsplat_engine GTest::gtest)

uvsplat_precompile(uvsplat_test_headers <random> <gmock/gmock.h>)
target_link_libraries(uvsplat_test_headers PRIVATE GTest::gmock)
target_compile_options(uvsplat_test_headers PRIVATE -Og)

# uvsplat_test(NAME SOURCES ... LIBRARIES ...) makes the GoogleTest program test_NAME.
function(uvsplat_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(test_${name} ${arg_SOURCES})
  target_link_libraries(test_${name} PRIVATE uvsplat_test_support GTest::gtest_main ${arg_LIBRARIES})
  # Assertion macros are slow to optimise, and the heavy loops are in the libraries.
  target_compile_options(test_${name} PRIVATE -Og)
  target_precompile_headers(test_${name} REUSE_FROM uvsplat_test_headers)
  gtest_discover_tests(test_${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

add_subdirectory(unit)
add_subdirectory(conformance)
add_subdirectory(fuzz)
add_subdirectory(cli)
add_subdirectory(bench)
add_subdirectory(layout)
add_subdirectory(install)
if(UVSPLAT_PYTHON)
  add_subdirectory(python)
endif()
if(UVSPLAT_VIEWER)
  add_subdirectory(viewer)
endif()
