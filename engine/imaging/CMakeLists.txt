uvsplat_library(imaging
  SOURCES auto_mask.cpp beam_fit.cpp beam_shape.cpp blend.cpp clean_history.cpp clean_settings.cpp
          cotton_schwab.cpp local_rms.cpp peak_search.cpp restore.cpp restore_by_fft.cpp
          spectral_fit.cpp spectral_index.cpp taylor_terms.cpp
  PUBLIC uvsplat_ops
  PRIVATE Eigen3::Eigen)
