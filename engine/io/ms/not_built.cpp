#include "engine/io/dataset.hpp"
#include "engine/io/input_file.hpp"

namespace uvsplat {

std::unique_ptr<Dataset> open_measurement_set(const std::filesystem::path& path) {
  reject_input(path,
               "is a Measurement Set, and this build cannot read them; build with "
               "-DUVSPLAT_MEASUREMENT_SETS=ON, or export the data as UVFITS");
}

}  // namespace uvsplat
