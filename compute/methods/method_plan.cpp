#include "compute/methods/method_plan.hpp"

#include <fmt/core.h>

#include "engine/sky/beam_patterns.hpp"
#include "engine/sky/facets/facets.hpp"
#include "engine/sky/jones_screens.hpp"

namespace uvsplat {

bool OperatorRequest::leaks() const {
  return ((screens && !screens->is_tec()) || (facets && facets->mixes_stokes())) &&
         products.size() > 1 && std::ranges::all_of(products, is_stokes);
}

double OperatorRequest::beam_reach() const {
  double reach = 0;
  for (const auto& patterns : beams) reach = std::max(reach, patterns->widest_reach());
  return reach;
}

StoredSize OperatorRequest::stored_size() const {
  StoredSize size;
  if (samples.empty()) return size;
  for (const SampleChunk& chunk : *samples.front()) {
    size.rows += static_cast<double>(chunk.rows());
    size.samples += static_cast<double>(chunk.size());
  }
  return size;
}

double predicted_bytes(const OperatorRequest& request, const MethodPlan& method, int images) {
  return method.bytes + images * static_cast<double>(sizeof(float) * request.geometry.pixels());
}

std::string oversized_array(const MethodPlan& method, const ImageGeometry& geometry,
                            const CostModel& model, const Backend& backend) {
  const std::string grid = oversized_array(method.grid, model, backend);
  return grid.empty() ? oversized_array(ImagingPlan{geometry}, model, backend) : grid;
}

std::string memory_shortfall(const OperatorRequest& request, const MethodPlan& method, int images) {
  const Backend& backend = *request.backend;
  const double bytes = predicted_bytes(request, method, images);
  if (bytes > backend.memory_bytes()) {
    return fmt::format("about {} of memory, and {} has {}", format_bytes(bytes),
                       backend.device_name(), format_bytes(backend.memory_bytes()));
  }
  return oversized_array(method, request.geometry, request.cost_model(), backend);
}

}  // namespace uvsplat
