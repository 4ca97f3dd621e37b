find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_executable(uvsplat
  clean_flags.cpp command.cpp compare.cpp compare_page.cpp compare_report.cpp compare_table.cpp
  config_file.cpp console.cpp devices.cpp image.cpp image_flags.cpp image_report.cpp
  image_summary.cpp info.cpp main.cpp parser.cpp plane_flags.cpp predict.cpp simulate.cpp
  wide_field_flags.cpp wsclean.cpp wsclean_words.cpp)
target_link_libraries(uvsplat PRIVATE uvsplat_compare uvsplat_plot CLI11::CLI11 nlohmann_json::nlohmann_json)
if(UVSPLAT_VIEWER)
  target_sources(uvsplat PRIVATE view.cpp)
  target_link_libraries(uvsplat PRIVATE uvsplat_viewer)
else()
  target_sources(uvsplat PRIVATE view_not_built.cpp)
endif()
target_compile_definitions(uvsplat PRIVATE UVSPLAT_VERSION="${PROJECT_VERSION}")
target_precompile_headers(uvsplat REUSE_FROM uvsplat_headers)
# These wrap large header libraries, and run for microseconds.
uvsplat_compile_with(-O0 compare_report.cpp image_report.cpp parser.cpp)
