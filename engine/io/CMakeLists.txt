uvsplat_library(io
  SOURCES census.cpp chunk_reader.cpp dataset.cpp describe.cpp field_choice.cpp fits_file.cpp
          fits_cube_writer.cpp fits_frames.cpp fits_image_reader.cpp fits_image_writer.cpp input.cpp input_file.cpp
          open_source.cpp output_file.cpp read_plan.cpp stokes.cpp
          uvfits/aips_tables.cpp uvfits/group_decoder.cpp uvfits/group_layout.cpp
          uvfits/model_copy.cpp uvfits/uvfits_dataset.cpp
  PUBLIC uvsplat_core
  PRIVATE PkgConfig::CFITSIO ZLIB::ZLIB)

if(UVSPLAT_MEASUREMENT_SETS)
  include(ms/Casacore.cmake)
  target_sources(uvsplat_io PRIVATE
    ms/cell_columns.cpp ms/model_column.cpp ms/ms_dataset.cpp ms/storage.cpp ms/subtables.cpp
    ms/unfinished_mark.cpp)
  target_link_libraries(uvsplat_io PRIVATE uvsplat_casacore)
else()
  target_sources(uvsplat_io PRIVATE ms/not_built.cpp)
endif()
