find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# All but those below, so that the parsers' tests link without a window or Qhull.
uvsplat_library(commands
  SOURCES compare.cpp compare_page.cpp compare_report.cpp compare_table.cpp console.cpp devices.cpp
          image.cpp image_command.cpp image_summary.cpp info.cpp parser.cpp predict.cpp search.cpp
          simulate.cpp wsclean.cpp wsclean_words.cpp
  PUBLIC uvsplat_report uvsplat_search_job
  PRIVATE uvsplat_compare uvsplat_correlate uvsplat_mpi uvsplat_plot CLI11::CLI11 nlohmann_json::nlohmann_json)
# These wrap large header libraries, and run for microseconds.
uvsplat_compile_with(-O0 compare_report.cpp parser.cpp)

uvsplat_library(mri_command SOURCES mri.cpp PUBLIC uvsplat_commands uvsplat_mri)
uvsplat_library(stream_commands SOURCES correlate.cpp search_command.cpp search_display.cpp
                PUBLIC uvsplat_commands PRIVATE uvsplat_correlate)

function(uvsplat_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE uvsplat_stream_commands uvsplat_mri_command)
  target_precompile_headers(${name} REUSE_FROM uvsplat_headers)
endfunction()
if(UVSPLAT_VIEWER)
  uvsplat_library(view_command SOURCES view.cpp PUBLIC uvsplat_mri_command PRIVATE uvsplat_viewer)
else()
  uvsplat_library(view_command SOURCES view_not_built.cpp PUBLIC uvsplat_commands)
endif()
uvsplat_program(uvsplat main.cpp)
uvsplat_program(write_manual write_manual.cpp)
foreach(program IN ITEMS uvsplat write_manual)
  target_link_libraries(${program} PRIVATE uvsplat_view_command)
endforeach()
# It gives the demo its image before the viewer is built.
uvsplat_program(uvsplat_headless EXCLUDE_FROM_ALL main.cpp view_not_built.cpp)
set_target_properties(uvsplat_headless PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

set(manual "${PROJECT_BINARY_DIR}/manual")
file(MAKE_DIRECTORY "${manual}")
add_custom_command(OUTPUT "${manual}/uvsplat.1" "${manual}/uvsplat.bash" "${manual}/uvsplat.zsh"
                   COMMAND write_manual DEPENDS write_manual WORKING_DIRECTORY "${manual}")
add_custom_target(uvsplat_manual ALL DEPENDS "${manual}/uvsplat.1")
