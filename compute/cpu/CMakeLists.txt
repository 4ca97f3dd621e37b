uvsplat_library(cpu
  SOURCES clark.cpp cpu_backend.cpp cpu_gridder.cpp cpu_operator.cpp cpu_pixels.cpp cpu_transform.cpp fftw_plan.cpp
          hogbom.cpp pixel_kernels.cpp polynomials.cpp screen_kernels.cpp tile_kernels.cpp tiles.cpp
          bright_pixels.cpp list_clean.cpp minor_primitives.cpp
  PUBLIC uvsplat_minor
  PRIVATE hwy::hwy PkgConfig::FFTW)
# The kernels need a vector's length at compile time, which rules out SVE.
target_compile_definitions(uvsplat_cpu PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)" HWY_BROKEN_EMU128=0)
