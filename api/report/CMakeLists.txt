find_package(nlohmann_json REQUIRED)

uvsplat_library(report
  SOURCES json_report.cpp stage_log.cpp
  PUBLIC uvsplat_api
  PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(uvsplat_report PUBLIC UVSPLAT_VERSION="${PROJECT_VERSION}")
# It wraps a large header library, and runs for microseconds.
uvsplat_compile_with(-O0 json_report.cpp)
