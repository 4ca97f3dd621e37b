uvsplat_test(live SOURCES session_test.cpp LIBRARIES uvsplat_live uvsplat_test_devices)
