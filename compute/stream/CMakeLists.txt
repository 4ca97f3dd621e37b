uvsplat_library(trial_imagers
  SOURCES cpu_trial_imager.cpp probed_trial_imager.cpp raster_trial_imager.cpp
  PUBLIC uvsplat_gpu uvsplat_probe uvsplat_search
  PRIVATE uvsplat_cpu uvsplat_fourier)
uvsplat_shaders(uvsplat_trial_imagers
  search/column_peaks.comp search/image_peaks.comp search/transpose.comp search/trials.frag
  search/trials.vert search/unpack.comp)
