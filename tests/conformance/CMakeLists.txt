uvsplat_test(conformance
  SOURCES accuracy_test.cpp choice_test.cpp crowding_test.cpp direct_test.cpp gridder_test.cpp
          idg_test.cpp kernel_test.cpp layout_test.cpp opengl_test.cpp operator_test.cpp planes_test.cpp
          products_test.cpp projection_test.cpp snapshots_test.cpp sorting_test.cpp
          values_test.cpp enlargement_test.cpp towers_test.cpp
  LIBRARIES hwy::hwy uvsplat_jobs uvsplat_test_devices)
set_source_files_properties(gridder_test.cpp opengl_test.cpp PROPERTIES
  COMPILE_DEFINITIONS UVSPLAT_OPENGL=$<BOOL:${UVSPLAT_OPENGL}>)
uvsplat_test(nufft SOURCES nufft_test.cpp LIBRARIES hwy::hwy uvsplat_compute uvsplat_test_devices)

# The Vulkan tests of the native profile, on other drivers.
# SwiftShader's subgroups are too small for three gridders.
set(not_on_either "*strict:*/cpu*:*direct_*:*raster_gl_*:CpuPlanes.*:TowerParts.*:Direct.*:IdgVectors.*:OpenGl.*")
set(not_on_swiftshader ":*binned*:*gather*:*romein*:ComputeGridders.*")
foreach(driver mesa swiftshader)
  add_test(NAME conformance.${driver}
           COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/with_driver" "${PROJECT_BINARY_DIR}/drivers" ${driver}
                   $<TARGET_FILE:test_conformance> --gtest_brief=1
                   "--gtest_filter=-${not_on_either}${not_on_${driver}}")
  set_tests_properties(conformance.${driver} PROPERTIES COST 300 SKIP_RETURN_CODE 77)
endforeach()
