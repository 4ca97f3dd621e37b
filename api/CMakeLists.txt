uvsplat_library(api
  SOURCES checkpoints.cpp memory_plan.cpp
          clean_script.cpp clean_steps.cpp effects.cpp gridder_choice.cpp host_gridders.cpp
          image_job.cpp image_outputs.cpp imaging_options.cpp imaging_report.cpp loaded_data.cpp
          mask.cpp model_files.cpp output_checks.cpp region_file.cpp region_pixels.cpp registry.cpp
          run_plan.cpp sample_feed.cpp source_list.cpp
          methods/idg_method.cpp methods/method_choice.cpp methods/method_options.cpp
          methods/projection_method.cpp methods/stacking_methods.cpp
          planes/clean_group.cpp planes/plane_finisher.cpp planes/plane_layout.cpp
          planes/part_operators.cpp planes/slice_checks.cpp
          planes/slice_imager.cpp planes/slice_reader.cpp planes/slices.cpp
          predict/model_checks.cpp predict/model_planes.cpp predict/patch_samples.cpp
          predict/predict.cpp predict/target.cpp
          ranks/division.cpp ranks/plane_post.cpp ranks/shared_images.cpp
  PUBLIC uvsplat_groups uvsplat_imaging uvsplat_io uvsplat_scratch uvsplat_sim
 uvsplat_visibilities uvsplat_gpu
  PRIVATE uvsplat_clean uvsplat_cpu uvsplat_direct uvsplat_fourier uvsplat_gridders uvsplat_plot
          uvsplat_convolvers uvsplat_raster uvsplat_raster_gl uvsplat_subgridders)

add_subdirectory(compare)
add_subdirectory(correlate)
add_subdirectory(nufft)
add_subdirectory(search)
add_subdirectory(mri)
if(UVSPLAT_VIEWER)
  add_subdirectory(live)
endif()
