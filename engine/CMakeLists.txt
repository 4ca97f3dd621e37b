pkg_check_modules(STB REQUIRED IMPORTED_TARGET stb)
find_file(UVSPLAT_FONT DejaVuSans.ttf REQUIRED
  PATHS /usr/share/fonts /usr/local/share/fonts
  PATH_SUFFIXES truetype/dejavu dejavu dejavu-sans-fonts TTF
  DOC "The font of the plots (Debian: fonts-dejavu-core)")

if(UVSPLAT_SANITIZER STREQUAL "thread")
  # oneTBB's inline half would look like races, since the other half is not instrumented.
  uvsplat_compile_with("-fno-sanitize=thread;-DUVSPLAT_THREAD_SANITIZER" core/parallel.cpp)
endif()
# HDF5 is loaded when it is needed, by the name that a link would have recorded.
find_path(HDF5_INCLUDE_DIR hdf5.h PATH_SUFFIXES hdf5/serial REQUIRED)
find_library(HDF5_LIBRARY NAMES hdf5_serial hdf5 REQUIRED)
execute_process(COMMAND "${CMAKE_OBJDUMP}" -p "${HDF5_LIBRARY}" OUTPUT_VARIABLE hdf5_headers)
if(NOT hdf5_headers MATCHES "SONAME +([^\n]+)")
  message(FATAL_ERROR "HDF5 must be a shared library (Debian: libhdf5-dev)")
endif()
uvsplat_compile_with("-I${HDF5_INCLUDE_DIR};-DUVSPLAT_HDF5_LIBRARY=\"${CMAKE_MATCH_1}\"" formats/hdf5/hdf5.cpp)
if(NOT UVSPLAT_MEASUREMENT_SETS)
  set(without_casacore formats/ms)
endif()
if(NOT UVSPLAT_OPENGL)
  set(without_opengl raster/opengl)
endif()
uvsplat_library(engine
  EXCEPT formats/ms/write_descriptions.cpp ${without_opengl}
  NOT_BUILT ${without_casacore}
  PUBLIC fmt::fmt Threads::Threads Vulkan::Headers
  PRIVATE Eigen3::Eigen PkgConfig::CFITSIO PkgConfig::ERFA PkgConfig::STB PkgConfig::WCSLIB PNG::PNG
          TBB::tbb ZLIB::ZLIB ${CMAKE_DL_LIBS})
uvsplat_shaders(uvsplat_engine raster sorting)
uvsplat_embed(uvsplat_engine dejavu_sans "${UVSPLAT_FONT}")
foreach(asset arrays/core64 arrays/low96 arrays/vlbi12 arrays/y27-a arrays/y27-d
              beams/atca beams/gmrt beams/lofar-hba beams/lofar-lba beams/meerkat-l beams/meerkat-uhf
              beams/vla beams/vla-before-2010
              skies/narrow-field skies/point skies/radio-galaxy skies/rotating-disc skies/wide-field)
  string(MAKE_C_IDENTIFIER "${asset}" symbol)
  uvsplat_embed(uvsplat_engine ${symbol} "${PROJECT_SOURCE_DIR}/assets/${asset}.txt")
endforeach()

if(UVSPLAT_MEASUREMENT_SETS)
  include(Casacore)
  target_link_libraries(uvsplat_engine PRIVATE uvsplat_casacore)
  target_compile_definitions(uvsplat_engine PUBLIC UVSPLAT_MEASUREMENT_SETS)

  add_executable(write_descriptions formats/ms/write_descriptions.cpp)
  target_compile_options(write_descriptions PRIVATE -O0)
  target_link_libraries(write_descriptions PRIVATE
    uvsplat_options "${CASACORE_ms_LIBRARY}" "${CASACORE_measures_LIBRARY}" uvsplat_casacore)
  add_custom_command(OUTPUT ms_descriptions COMMAND write_descriptions ms_descriptions
                     DEPENDS write_descriptions)
  uvsplat_embed(uvsplat_engine ms_descriptions "${CMAKE_CURRENT_BINARY_DIR}/ms_descriptions")
endif()

if(UVSPLAT_OPENGL)
  include(GlShaders)
  pkg_check_modules(EPOXY REQUIRED IMPORTED_TARGET epoxy)
  target_link_libraries(uvsplat_engine PUBLIC PkgConfig::EPOXY)
  target_compile_definitions(uvsplat_engine PRIVATE EGL_NO_X11)
  uvsplat_gl_shaders(uvsplat_engine raster
    degrid.comp resolve.comp select.comp splat.vert splat1.frag splat2.frag splat3.frag splat4.frag)
endif()
