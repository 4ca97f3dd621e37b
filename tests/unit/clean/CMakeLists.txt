uvsplat_test(clean
  SOURCES clark_test.cpp deconvolver_test.cpp general_test.cpp reference.cpp rounds_test.cpp
          statistics_test.cpp
  LIBRARIES uvsplat_jobs uvsplat_test_devices)
uvsplat_compile_with(-O2 reference.cpp)
