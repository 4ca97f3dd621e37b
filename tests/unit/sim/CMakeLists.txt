uvsplat_test(sim
  SOURCES output_test.cpp station_beams_test.cpp synthesis_test.cpp text_files_test.cpp
  LIBRARIES uvsplat_engine TBB::tbb)
