uvsplat_library(live
  SOURCES background_race.cpp cleaner.cpp cutting.cpp first_request.cpp grid_probe.cpp
          imager.cpp mask_drawing.cpp open_data.cpp plane.cpp plane_names.cpp
          plane_stack.cpp point_cloud.cpp saving.cpp scan.cpp session.cpp subset.cpp workbench.cpp
          workbench_planes.cpp workbench_views.cpp
  PUBLIC uvsplat_compare uvsplat_mri uvsplat_plot Threads::Threads
  PRIVATE uvsplat_backend uvsplat_raster)
uvsplat_shaders(uvsplat_live view/unfold_kernel.comp)
