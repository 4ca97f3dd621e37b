uvsplat_test(core SOURCES parallel_test.cpp units_test.cpp LIBRARIES uvsplat_core)
