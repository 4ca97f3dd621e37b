uvsplat_library(facade EXCEPT python PUBLIC uvsplat_jobs)
target_include_directories(uvsplat_facade PUBLIC include)

# Nothing in the facade calls the NUFFT, so the linker would not take it from its library.
add_library(uvsplat_shared SHARED "${PROJECT_SOURCE_DIR}/compute/nufft/nufft.cpp")
target_link_libraries(uvsplat_shared PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,uvsplat_facade>")
target_link_options(uvsplat_shared PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:--no-undefined)
target_compile_features(uvsplat_shared INTERFACE cxx_std_20)
set_target_properties(uvsplat_shared PROPERTIES
  OUTPUT_NAME uvsplat EXPORT_NAME uvsplat VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

if(UVSPLAT_PYTHON)
  add_subdirectory(python)
endif()
