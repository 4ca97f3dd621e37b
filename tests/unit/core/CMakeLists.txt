uvsplat_test(core SOURCES units_test.cpp LIBRARIES uvsplat_core)
