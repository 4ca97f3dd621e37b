uvsplat_test(conformance
  SOURCES accuracy_test.cpp gridder_test.cpp layout_test.cpp operator_test.cpp
  LIBRARIES uvsplat_api uvsplat_test_devices)
