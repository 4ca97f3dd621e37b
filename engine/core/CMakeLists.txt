uvsplat_library(core
  SOURCES calendar.cpp celestial.cpp polarisation.cpp parallel.cpp robust.cpp run_context.cpp text_file.cpp samples.cpp text.cpp units.cpp
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE TBB::tbb)
