uvsplat_test(io
  SOURCES fits_image_test.cpp formats_test.cpp output_file_test.cpp recording.cpp
          selection_test.cpp stokes_test.cpp uvfits_fixture.cpp uvfits_test.cpp
  LIBRARIES uvsplat_io PkgConfig::CFITSIO ZLIB::ZLIB)

if(UVSPLAT_MEASUREMENT_SETS)
  target_sources(test_io PRIVATE ms_damage_test.cpp ms_fixture.cpp ms_test.cpp)
  target_link_libraries(test_io PRIVATE uvsplat_casacore)
endif()
