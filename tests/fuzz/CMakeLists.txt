add_library(uvsplat_hdf5_builder STATIC hdf5_builder.cpp)
target_include_directories(uvsplat_hdf5_builder SYSTEM PRIVATE "${HDF5_INCLUDE_DIR}")
target_link_libraries(uvsplat_hdf5_builder PRIVATE uvsplat_options "${HDF5_LIBRARY}")

uvsplat_test(fuzz_corpus SOURCES replay_test.cpp targets.cpp
             LIBRARIES uvsplat_commands uvsplat_hdf5_builder)
set_source_files_properties(replay_test.cpp PROPERTIES
  COMPILE_DEFINITIONS UVSPLAT_FUZZ_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")

# Only the parsers are compiled again, with clang and the sanitizers. Their objects come first in
# the link, so the ordinary libraries supply only the rest.
set(parsers
  jobs/image/clean_steps jobs/options/imaging_options engine/formats/text/region_file engine/clean/region_pixels
  jobs/options/clean_flags jobs/options/config_file jobs/options/flag jobs/options/imaging_flags
  jobs/options/set_flags jobs/options/values cli/parser cli/wsclean_words
  engine/core/celestial engine/core/control_codes engine/core/polarisation engine/core/text engine/formats/text/text_file
  engine/core/units engine/core/calendar engine/core/frames engine/formats/datasets/field_centres
  engine/formats/arrays/cfl engine/formats/arrays/npy engine/formats/arrays/number_array
  engine/formats/datasets/census engine/formats/datasets/chunk_reader engine/formats/datasets/describe engine/formats/fits/fits_file
  engine/formats/fits/fits_frames engine/formats/datasets/open_source engine/formats/datasets/read_plan
  engine/formats/datasets/block_reader engine/samples/product_former engine/samples/stages
  engine/samples/stokes
  engine/formats/uvfits/aips_tables engine/formats/uvfits/group_decoder engine/formats/uvfits/group_layout
  engine/formats/uvfits/baseline_geometry engine/formats/uvfits/calibration_tables engine/formats/uvfits/flag_table
  engine/formats/uvfits/subarrays engine/formats/uvfits/table_columns engine/formats/uvfits/uvfits_dataset
  engine/formats/uvfits/idi_conventions engine/formats/hdf5/lzf engine/formats/uvh5/drift_phasing
  engine/formats/uvh5/uvh5_dataset engine/formats/uvh5/uvh5_header
  engine/formats/datasets/conventions engine/formats/datasets/feed_survey engine/formats/datasets/feeds engine/formats/datasets/lone_hands
  engine/formats/text/antenna_file engine/formats/text/sky_file engine/formats/text/text_table
  engine/formats/text/exclusions_file engine/formats/text/difmap_model engine/formats/text/source_list_reader
  engine/calibration/schedule
  engine/formats/voltages/coding engine/formats/voltages/dada_header jobs/correlate/gains
  engine/formats/voltages/interleaved_files engine/formats/voltages/recording engine/formats/voltages/utc
  engine/formats/voltages/vdif_file engine/formats/voltages/vdif_frames
  engine/formats/voltages/vdif_header engine/formats/voltages/voltages)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp targets.cpp ../support/files.cpp ${parsers})
target_link_libraries(fuzzer PRIVATE uvsplat_commands uvsplat_hdf5_builder PkgConfig::CFITSIO)
target_precompile_headers(fuzzer PRIVATE ${UVSPLAT_STANDARD_HEADERS} <fmt/format.h>)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr,function
               -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE ${sanitizers} -O1 -gline-tables-only -w -D_GLIBCXX_ASSERTIONS
  -fpch-instantiate-templates -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/unwatched.txt)
# The libraries hold the parsers too, in batches with other files.
target_link_options(fuzzer PRIVATE ${sanitizers} LINKER:--allow-multiple-definition)
set_target_properties(fuzzer PROPERTIES EXPORT_COMPILE_COMMANDS OFF
  CXX_COMPILER_LAUNCHER "${CMAKE_CURRENT_SOURCE_DIR}/with_clang"
  CXX_LINKER_LAUNCHER "${CMAKE_CURRENT_SOURCE_DIR}/with_clang")
