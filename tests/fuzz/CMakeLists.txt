uvsplat_test(fuzz_corpus SOURCES replay_test.cpp targets.cpp
             LIBRARIES uvsplat_arrays uvsplat_mri_command uvsplat_voltages)
set_source_files_properties(replay_test.cpp PROPERTIES
  COMPILE_DEFINITIONS UVSPLAT_FUZZ_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")

# Only the parsers are compiled again, with clang and the sanitizers. Their objects come first in
# the link, so the ordinary libraries supply only the rest.
set(parsers
  api/clean_steps api/imaging_options api/region_file api/region_pixels
  api/options/clean_flags api/options/config_file api/options/flag api/options/imaging_flags
  api/options/set_flags api/options/values cli/parser cli/wsclean_words
  engine/core/celestial engine/core/control_codes engine/core/polarisation engine/core/text engine/core/text_file
  engine/core/units engine/core/calendar engine/core/frames engine/io/field_centres
  engine/io/arrays/cfl engine/io/arrays/npy engine/io/arrays/number_array
  engine/io/census engine/io/chunk_reader engine/io/describe engine/io/fits_file
  engine/io/fits_frames engine/io/open_source engine/io/read_plan engine/io/stokes
  engine/io/uvfits/aips_tables engine/io/uvfits/group_decoder engine/io/uvfits/group_layout
  engine/io/uvfits/baseline_geometry engine/io/uvfits/calibration_tables engine/io/uvfits/flag_table
  engine/io/uvfits/subarrays engine/io/uvfits/table_columns engine/io/uvfits/uvfits_dataset
  engine/io/conventions engine/io/feed_survey engine/io/feeds engine/io/lone_hands
  engine/sim/antenna_file engine/sim/sky_file engine/sim/text_table
  engine/visibilities/exclusions_file
  engine/voltages/coding engine/voltages/dada_header engine/voltages/gains
  engine/voltages/interleaved_files engine/voltages/recording engine/voltages/utc
  engine/voltages/vdif_file engine/voltages/vdif_frames
  engine/voltages/vdif_header engine/voltages/voltages)
list(TRANSFORM parsers REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0.cpp")
add_executable(fuzzer EXCLUDE_FROM_ALL fuzzer.cpp targets.cpp ${parsers})
target_link_libraries(fuzzer PRIVATE uvsplat_arrays uvsplat_mri_command uvsplat_voltages PkgConfig::CFITSIO)
target_precompile_headers(fuzzer PRIVATE ${UVSPLAT_STANDARD_HEADERS} <fmt/format.h>)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize=vptr,function
               -fno-sanitize-recover=all)
target_compile_options(fuzzer PRIVATE ${sanitizers} -O1 -gline-tables-only -w -D_GLIBCXX_ASSERTIONS
  -fpch-instantiate-templates -fsanitize-coverage-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/unwatched.txt)
target_link_options(fuzzer PRIVATE ${sanitizers})
set_target_properties(fuzzer PROPERTIES EXPORT_COMPILE_COMMANDS OFF
  CXX_COMPILER_LAUNCHER "${CMAKE_CURRENT_SOURCE_DIR}/with_clang"
  CXX_LINKER_LAUNCHER "${CMAKE_CURRENT_SOURCE_DIR}/with_clang")
