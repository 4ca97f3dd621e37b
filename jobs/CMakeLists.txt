pkg_check_modules(QHULL REQUIRED IMPORTED_TARGET qhull_r)

# It wraps a large header library, and runs for microseconds.
uvsplat_compile_with(-O0 report/json_report.cpp)
uvsplat_library(jobs
  PUBLIC uvsplat_compute
  PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json PkgConfig::ERFA PkgConfig::QHULL)
target_compile_definitions(uvsplat_jobs PUBLIC UVSPLAT_VERSION="${PROJECT_VERSION}")
