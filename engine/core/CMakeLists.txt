uvsplat_library(core
  SOURCES parallel.cpp run_context.cpp samples.cpp text.cpp units.cpp
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE TBB::tbb)
