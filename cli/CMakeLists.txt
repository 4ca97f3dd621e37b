find_package(CLI11 REQUIRED)

# These wrap large header libraries, and run for microseconds.
uvsplat_compile_with(-O0 compare_report.cpp devices_report.cpp parser.cpp)
# Apart, so that the parsers' tests link without a window.
set_source_files_properties(correlate.cpp search_command.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
uvsplat_library(commands
  EXCEPT main.cpp view.cpp write_manual.cpp
  PUBLIC uvsplat_jobs
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)

function(uvsplat_program name)
  add_executable(${name} ${ARGN})
  # The loader searches libraries in this order, and most of what it looks for is casacore's.
  target_link_libraries(${name} PRIVATE $<LINK_ONLY:$<TARGET_NAME_IF_EXISTS:uvsplat_casacore>> uvsplat_commands)
  target_precompile_headers(${name} REUSE_FROM uvsplat_headers)
endfunction()
add_library(uvsplat_view_command OBJECT $<IF:$<BOOL:${UVSPLAT_VIEWER}>,view.cpp,view_not_built.cpp>)
target_link_libraries(uvsplat_view_command PUBLIC uvsplat_commands $<TARGET_NAME_IF_EXISTS:uvsplat_viewer>)
target_precompile_headers(uvsplat_view_command REUSE_FROM uvsplat_headers)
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
                          "${manual}/options.md"
                   COMMAND write_manual DEPENDS write_manual WORKING_DIRECTORY "${manual}")
add_custom_target(uvsplat_manual ALL DEPENDS "${manual}/uvsplat.1")
