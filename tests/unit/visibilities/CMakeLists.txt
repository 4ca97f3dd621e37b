uvsplat_test(visibilities
  SOURCES compress_test.cpp exclusions_test.cpp visibilities_test.cpp
  LIBRARIES uvsplat_engine)
