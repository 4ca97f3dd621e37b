uvsplat_test(sim
  SOURCES output_test.cpp synthesis_test.cpp text_files_test.cpp
  LIBRARIES uvsplat_sim uvsplat_io TBB::tbb)
if(UVSPLAT_MEASUREMENT_SETS)
  target_compile_definitions(test_sim PRIVATE UVSPLAT_MEASUREMENT_SETS)
endif()
