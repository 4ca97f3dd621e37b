uvsplat_test(live SOURCES worker_test.cpp LIBRARIES uvsplat_live uvsplat_test_devices)
