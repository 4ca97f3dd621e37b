#include "engine/formats/datasets/calibrated_copy.hpp"
#include "engine/formats/datasets/model_writer.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

[[noreturn]] void reject_measurement_set(const std::filesystem::path& path) {
  reject_input(path,
               "is a Measurement Set, and this build cannot read them; build with "
               "-DUVSPLAT_MEASUREMENT_SETS=ON, or export the data as UVFITS");
}

}  // namespace

std::unique_ptr<Dataset> open_measurement_set(const std::filesystem::path& path) {
  reject_measurement_set(path);
}

// NOLINTNEXTLINE(performance-unnecessary-value-param)
std::unique_ptr<ModelColumn> open_model_column(Input& input, std::vector<ModelRegion> /*regions*/) {
  reject_measurement_set(input.path());
}

std::uint64_t write_calibrated_set(Input& input, const GainLookup& /*gains*/,
                                   const std::filesystem::path& /*output*/,
                                   const RunContext& /*context*/) {
  reject_measurement_set(input.path());
}

void check_model_column(const std::filesystem::path& path, const std::string& /*column*/) {
  reject_measurement_set(path);
}

}  // namespace uvsplat
