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
if(NOT UVSPLAT_MPI)
  list(APPEND not_built mpi)
endif()
uvsplat_library(compute
  NOT_BUILT ${not_built}
  PUBLIC uvsplat_engine
  PRIVATE Eigen3::Eigen hwy::hwy PkgConfig::FFTW uvsplat_vkfft)
uvsplat_shaders(uvsplat_compute backend clean correlate fourier gridders idg projection search)
# The kernels need a vector's length at compile time, which rules out SVE.
target_compile_definitions(uvsplat_compute PRIVATE
  "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128)" HWY_BROKEN_EMU128=0)

if(UVSPLAT_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  target_link_libraries(uvsplat_compute PRIVATE MPI::MPI_C)
  target_compile_definitions(uvsplat_compute PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
endif()
