file(GLOB sources CONFIGURE_DEPENDS *.cpp uvfits/*.cpp)
uvsplat_library(io
  SOURCES ${sources}
  PUBLIC uvsplat_core
  PRIVATE PkgConfig::CFITSIO PkgConfig::ERFA PkgConfig::WCSLIB ZLIB::ZLIB)

if(UVSPLAT_MEASUREMENT_SETS)
  include(ms/Casacore.cmake)
  file(GLOB sources CONFIGURE_DEPENDS ms/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/not_built.cpp$")
  target_sources(uvsplat_io PRIVATE ${sources})
  target_link_libraries(uvsplat_io PRIVATE uvsplat_casacore)
else()
  target_sources(uvsplat_io PRIVATE ms/not_built.cpp)
endif()
