uvsplat_test(conformance
  SOURCES accuracy_test.cpp choice_test.cpp crowding_test.cpp direct_test.cpp gridder_test.cpp
          idg_test.cpp kernel_test.cpp layout_test.cpp opengl_test.cpp operator_test.cpp planes_test.cpp
          products_test.cpp projection_test.cpp snapshots_test.cpp
  LIBRARIES hwy::hwy uvsplat_api uvsplat_test_devices)
set_source_files_properties(gridder_test.cpp opengl_test.cpp PROPERTIES
  COMPILE_DEFINITIONS UVSPLAT_OPENGL=$<BOOL:${UVSPLAT_OPENGL}>)
uvsplat_test(nufft SOURCES nufft_test.cpp LIBRARIES hwy::hwy uvsplat_nufft uvsplat_test_devices)
