uvsplat_test(clean
  SOURCES clark_test.cpp deconvolver_test.cpp reference.cpp statistics_test.cpp
  LIBRARIES uvsplat_api uvsplat_clean uvsplat_test_devices)
set_source_files_properties(reference.cpp PROPERTIES COMPILE_OPTIONS -O2)
