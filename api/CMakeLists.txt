uvsplat_library(api
  SOURCES clean_steps.cpp gridder_choice.cpp host_gridders.cpp image_job.cpp image_outputs.cpp
          imaging_options.cpp loaded_data.cpp mask.cpp region_file.cpp region_pixels.cpp registry.cpp
          predict/model_checks.cpp predict/model_planes.cpp predict/patch_samples.cpp
          predict/predict.cpp predict/target.cpp source_list.cpp
          clean_script.cpp imaging_report.cpp model_files.cpp output_checks.cpp run_plan.cpp
          sample_feed.cpp planes/clean_group.cpp planes/plane_finisher.cpp planes/plane_layout.cpp
          planes/slice_imager.cpp planes/slice_reader.cpp planes/slices.cpp
  PUBLIC uvsplat_imaging uvsplat_io uvsplat_sim uvsplat_visibilities uvsplat_gpu
  PRIVATE uvsplat_clean uvsplat_cpu uvsplat_direct uvsplat_fourier uvsplat_gridders uvsplat_plot
          uvsplat_raster uvsplat_raster_gl)

add_subdirectory(compare)
if(UVSPLAT_VIEWER)
  add_subdirectory(live)
endif()
