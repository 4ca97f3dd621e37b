uvsplat_library(core
  SOURCES calendar.cpp celestial.cpp control_codes.cpp frames.cpp host_memory.cpp parallel.cpp
          polarisation.cpp robust.cpp run_context.cpp samples.cpp text.cpp text_file.cpp units.cpp
  PUBLIC fmt::fmt Threads::Threads
  PRIVATE PkgConfig::ERFA TBB::tbb)

if(UVSPLAT_SANITIZER STREQUAL "thread")
  # oneTBB's inline half would look like races, since the other half is not instrumented.
  uvsplat_compile_with("-fno-sanitize=thread;-DUVSPLAT_THREAD_SANITIZER" parallel.cpp)
endif()
