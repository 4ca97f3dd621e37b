uvsplat_library(search
  SOURCES assembler.cpp burst_fit.cpp clusters.cpp conditioning.cpp integration.cpp search_band.cpp
          search_grid.cpp off_pulse.cpp steady_sky.cpp trial_search.cpp trials.cpp uv_points.cpp
  PUBLIC uvsplat_kernels)
