uvsplat_test(kernels SOURCES kernel_test.cpp plan_test.cpp LIBRARIES uvsplat_engine)
