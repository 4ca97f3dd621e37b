uvsplat_test(kernels SOURCES plan_test.cpp LIBRARIES uvsplat_kernels)
