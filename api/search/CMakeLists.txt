uvsplat_library(search_job
  SOURCES candidate.cpp pipeline.cpp search.cpp summary_picture.cpp trigger_files.cpp
  PUBLIC uvsplat_api
  PRIVATE uvsplat_plot uvsplat_trial_imagers)
