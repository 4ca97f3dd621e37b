uvsplat_test(visibilities
  SOURCES exclusions_test.cpp visibilities_test.cpp LIBRARIES uvsplat_visibilities)
