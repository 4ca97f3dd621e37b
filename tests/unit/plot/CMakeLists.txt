uvsplat_test(plot SOURCES preview_test.cpp scales_test.cpp sky_axes_test.cpp LIBRARIES uvsplat_engine PNG::PNG)
