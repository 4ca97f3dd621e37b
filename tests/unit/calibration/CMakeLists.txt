uvsplat_test(calibration SOURCES solver_test.cpp LIBRARIES uvsplat_engine)
