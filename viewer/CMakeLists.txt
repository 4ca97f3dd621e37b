find_package(glfw3 3.3 REQUIRED)
find_package(glm REQUIRED)
# Dear ImGui changes its input and texture interfaces from 1.87 on.
pkg_check_modules(IMGUI REQUIRED IMPORTED_TARGET imgui=1.86)

uvsplat_library(viewer
  SOURCES actions.cpp cloud_renderer.cpp painter.cpp plane_renderer.cpp plot.cpp plot_axes.cpp
          shortcuts.cpp sliders.cpp state_dump.cpp theme.cpp viewer.cpp widgets.cpp window.cpp
          panels/clean_section.cpp panels/compare_dialog.cpp
          panels/convergence_panel.cpp panels/display_section.cpp
          panels/grid_panel.cpp panels/help_dialog.cpp panels/image_section.cpp
          panels/kspace_panel.cpp panels/layout.cpp
          panels/open_dialog.cpp panels/planes_section.cpp panels/ripple_panel.cpp panels/save_dialog.cpp
          panels/selection_section.cpp panels/shared.cpp panels/sky_panel.cpp panels/sky_tools.cpp
          panels/status_bar.cpp panels/timing_panel.cpp panels/toolbar.cpp panels/uv_panels.cpp
          panels/weighting_section.cpp
          search/search_history.cpp search/search_panels.cpp search/search_viewer.cpp
  PUBLIC uvsplat_api uvsplat_search_job uvsplat_mri
  PRIVATE uvsplat_live glfw glm::glm PkgConfig::IMGUI
  PRECOMPILE ${UVSPLAT_STANDARD_HEADERS} <condition_variable> <deque> <thread> <imgui.h>)
uvsplat_shaders(uvsplat_viewer
  view/chart.frag view/density.frag view/interface.frag view/mask.frag view/plane.frag view/points.frag
  view/points.vert view/triangles.vert)
# Little here runs for long, and this compiles in half the time.
target_compile_options(uvsplat_viewer PRIVATE $<$<CONFIG:Release>:-O1>)
