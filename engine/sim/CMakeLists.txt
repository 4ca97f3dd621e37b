uvsplat_library(sim
  SOURCES antenna_file.cpp array.cpp builtins.cpp burst_sum.cpp direct_sum.cpp noise.cpp presets.cpp simulate.cpp
          screened_sum.cpp simulated_source.cpp simulation.cpp sky.cpp sky_file.cpp synthesis.cpp
          text_table.cpp uvfits_writer.cpp writers.cpp
  PUBLIC uvsplat_core
  PRIVATE uvsplat_effects uvsplat_io PkgConfig::CFITSIO)

foreach(asset arrays/core64 arrays/low96 arrays/vlbi12 arrays/y27-a arrays/y27-d
              skies/narrow-field skies/point skies/radio-galaxy skies/wide-field)
  string(MAKE_C_IDENTIFIER "${asset}" symbol)
  uvsplat_embed(uvsplat_sim ${symbol} "${PROJECT_SOURCE_DIR}/assets/${asset}.txt")
endforeach()

if(UVSPLAT_MEASUREMENT_SETS)
  find_path(CASACORE_INCLUDE_DIR casacore/ms/MeasurementSets/MeasurementSet.h REQUIRED)
  foreach(part ms measures tables casa)
    find_library(CASACORE_${part}_LIBRARY casa_${part} REQUIRED)
    target_link_libraries(uvsplat_sim PRIVATE "${CASACORE_${part}_LIBRARY}")
  endforeach()
  target_include_directories(uvsplat_sim SYSTEM PRIVATE "${CASACORE_INCLUDE_DIR}")
  target_sources(uvsplat_sim PRIVATE ms_tables.cpp ms_writer.cpp)
  # The headers of casacore 3.5 use parts of std::allocator that C++20 removed.
  uvsplat_compile_with(-std=c++17 ms_tables.cpp)
  target_compile_definitions(uvsplat_sim PRIVATE UVSPLAT_MEASUREMENT_SETS)
endif()
