#pragma once

#include <functional>

#include "compute/registry.hpp"
#include "engine/core/polarisation.hpp"

namespace uvsplat {

class BeamPatterns;
class JonesScreens;

/// The operators that are wanted, whatever the method. What it points to must outlive them.
struct OperatorRequest {
  const GridderEntry* gridder = nullptr;
  Backend* backend = nullptr;
  ImageGeometry geometry;
  double epsilon = 0;
  KernelRequest kernel;
  double kernel_memory_bytes = 0;  ///< The most that tables of convolution functions may take.

  /// For each product. They have the same rows and channels, and each keeps a sample.
  std::vector<const SampleSet*> samples;
  std::vector<Product> products;
  SampleExtent extent;  ///< Of them all.

  /// For each product, or none. With these the operators are those of the whole measurement
  /// equation: the adjoint is still divided by Σ weight alone, and `ones` are data of 1.
  std::vector<std::shared_ptr<const BeamPatterns>> beams;
  std::shared_ptr<const JonesScreens> screens;

  CostModel cost_model() const { return gridder->cost_model(*backend, epsilon); }
};

/// How one method would meet a request. Making it grids nothing, and is quick.
struct MethodPlan {
  ImagingPlan grid;         ///< The grid, planes and predicted error, for the report.
  std::string description;  ///< In a line, for the log.
  double cost = 0;          ///< Of one product's adjoint, in the unit of the gridder's CostModel.
  double setup_cost = 0;    ///< What is paid only once, in that unit.
  double bytes = 0;         ///< Of all products' operators at work, without images or samples.
  double resting_bytes = 0;
  double sample_work_bytes = 0;  ///< What else of `bytes` grows with the samples.
  double kernel_bytes = 0;       ///< The part of `bytes` that holds convolution functions.
  int widest_kernel = 0;         ///< In cells; for image-domain gridding, a subgrid's side.
  std::function<std::unique_ptr<ProductOperators>(const RunContext&)> make;

  /// What it takes however few the samples.
  double fixed_bytes() const { return bytes - resting_bytes - sample_work_bytes; }
};

// Each throws UsageError or ResourceError where it cannot meet the request. The message has the
// numbers and any cure of the method's own; the caller adds a method that would do.

MethodPlan plan_stacking(const OperatorRequest& request);
/// As if every w were zero. The predicted error is what that causes.
MethodPlan plan_without_w(const OperatorRequest& request);
MethodPlan plan_snapshots(const OperatorRequest& request);
/// Applies the request's beams to images, which come from a method that knows nothing of beams.
MethodPlan plan_beams_in_image(const OperatorRequest& request,
                               MethodPlan (*plan)(const OperatorRequest&));

}  // namespace uvsplat
