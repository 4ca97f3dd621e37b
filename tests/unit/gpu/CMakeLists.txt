uvsplat_test(gpu SOURCES stream_test.cpp LIBRARIES uvsplat_jobs uvsplat_test_devices)
