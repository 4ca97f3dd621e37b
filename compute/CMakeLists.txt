# Highway compiles each of these once for every instruction set.
set_source_files_properties(
  correlate/product_kernels.cpp cpu/pixel_kernels.cpp cpu/screen_kernels.cpp cpu/tile_kernels.cpp
  methods/direct/fringe_kernels.cpp methods/idg/subgrid_kernels.cpp nufft/spreading.cpp
  probe/pixel_sum.cpp cpu/batch_fft.cpp methods/towers/half_plane.cpp
  methods/towers/tower_samples.cpp methods/towers/tower_transform.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The shared library has its own copy of this one.
set_source_files_properties(nufft/nufft.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_source_files_properties(speeds/kept_speeds.cpp PROPERTIES
  COMPILE_DEFINITIONS UVSPLAT_VERSION="${PROJECT_VERSION}" SKIP_UNITY_BUILD_INCLUSION ON)
# VkFFT's code generator is huge and runs once, so optimising it only slows the build.
uvsplat_compile_with(-O0 vulkan/fourier/vkfft_plan.cpp)
if(NOT UVSPLAT_OPENGL)
  list(APPEND not_built opengl)
endif()
uvsplat_library(compute
  NOT_BUILT ${not_built}
  PUBLIC uvsplat_engine
  PRIVATE Eigen3::Eigen hwy::hwy PkgConfig::FFTW uvsplat_vkfft)
uvsplat_shaders(uvsplat_compute backend clean correlate fourier gridders idg projection search)
# The kernels need a vector's length at compile time, which rules out SVE. Naming those to keep
# also leaves out the many instruction sets of a newer Highway.
target_compile_definitions(uvsplat_compute PRIVATE
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))" HWY_BROKEN_EMU128=0)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "aarch64|arm64")
  # Every such processor has NEON. This turns off Highway's choice at run time, whose target pragmas
  # GCC does not apply to implicit constructors.
  target_compile_definitions(uvsplat_compute PUBLIC TOOLCHAIN_MISS_SYS_AUXV_H)
endif()
