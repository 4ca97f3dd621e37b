uvsplat_library(facade
  SOURCES arguments.cpp clean_arrays.cpp image.cpp operator.cpp pixel_frame.cpp
  PRIVATE uvsplat_report uvsplat_cpu)
target_include_directories(uvsplat_facade PUBLIC "${PROJECT_SOURCE_DIR}/api/include")

add_library(uvsplat_shared SHARED "${PROJECT_BINARY_DIR}/generated/empty.cpp")
target_link_libraries(uvsplat_shared PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,uvsplat_facade,uvsplat_nufft>")
target_link_options(uvsplat_shared PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:--no-undefined)
target_compile_features(uvsplat_shared INTERFACE cxx_std_20)
set_target_properties(uvsplat_shared PROPERTIES
  OUTPUT_NAME uvsplat EXPORT_NAME uvsplat VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
