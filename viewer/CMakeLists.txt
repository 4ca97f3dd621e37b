find_package(glfw3 3.3 REQUIRED)
find_package(glm REQUIRED)
# Dear ImGui changes its input and texture interfaces from 1.87 on.
pkg_check_modules(IMGUI REQUIRED IMPORTED_TARGET imgui=1.86)
pkg_check_modules(CAIRO REQUIRED cairo-ft cairo-pdf cairo-png cairo-svg freetype2)

add_subdirectory(live)
uvsplat_library(viewer
  EXCEPT live
  PUBLIC uvsplat_live
  PRIVATE glm::glm nlohmann_json::nlohmann_json PkgConfig::IMGUI
  PRECOMPILE ${UVSPLAT_STANDARD_HEADERS} <condition_variable> <deque> <thread> <imgui.h>)
# GLFW and cairo are loaded when they are used.
target_include_directories(uvsplat_viewer SYSTEM PRIVATE
  $<TARGET_PROPERTY:glfw,INTERFACE_INCLUDE_DIRECTORIES> ${CAIRO_INCLUDE_DIRS})
# Little here runs for long, and this compiles in half the time.
target_compile_options(uvsplat_viewer PRIVATE $<$<CONFIG:Release>:-O1>)
