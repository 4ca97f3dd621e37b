#include "jobs/predict/predict_memory.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {

void PredictMemory::check_room_for(const ModelPlanes& model) const {
  for (const FitsPlanes& file : model.files) {
    const auto bytes = static_cast<double>(sizeof(float) * file.geometry.pixels());
    if (!is_given_ || bytes < budget_.spare_bytes()) continue;
    throw ResourceError(fmt::format(
        "a model of {} x {} pixels needs well over {} of memory, and --memory allows {}; allow "
        "more",
        file.geometry.width, file.geometry.height, format_bytes(budget_.program_bytes + bytes),
        format_bytes(budget_.host_bytes)));
  }
}

double PredictMemory::usable_bytes(Backend& backend) const {
  const double wanted =
      is_given_ ? budget_.spare_bytes() : static_cast<double>(host_memory_bytes()) / 4;
  return std::min(wanted, backend.memory_bytes());
}

double PredictMemory::room_beside(double fixed_bytes, Backend& backend,
                                  const ImageGeometry& geometry) const {
  constexpr double max_share_of_grids = 0.95;
  const double fixed = fixed_bytes_on_host(backend, geometry, fixed_bytes);
  if (fixed < max_share_of_grids * budget_.spare_bytes()) return budget_.spare_bytes() - fixed;
  throw ResourceError(fmt::format(
      "a model of {} x {} pixels needs over {} of memory, and --memory allows {}; allow more",
      geometry.width, geometry.height,
      format_bytes(budget_.program_bytes + fixed / max_share_of_grids),
      format_bytes(budget_.host_bytes)));
}

double PredictMemory::block_bytes(double fixed_bytes, Backend& backend,
                                  const ImageGeometry& geometry) const {
  // Each block repeats every transform, so the samples need a fair part.
  const double usable = usable_bytes(backend);
  if (!is_given_) return std::max(usable - fixed_bytes, usable / 4);
  const double on_device = std::max(backend.memory_bytes() - fixed_bytes, usable / 4);
  return std::min(room_beside(fixed_bytes, backend, geometry), on_device);
}

}  // namespace uvsplat
