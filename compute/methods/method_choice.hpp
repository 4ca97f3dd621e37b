#pragma once

#include <limits>
#include <optional>

#include "compute/methods/method_options.hpp"
#include "compute/methods/method_plan.hpp"

namespace uvsplat {

struct ChosenMethod : MethodPlan {
  WMethod w = WMethod::stacking;
  BeamMethod beam = BeamMethod::automatic;  ///< Automatic only where there is no beam.
};

/// What the operator will be used for.
struct Workload {
  int passes = 1;  ///< Adjoints and predictions, roughly.
  /// Image-domain gridding has its own shaders, so `auto` does not put it in a named one's place.
  bool gridder_was_named = false;
  /// A method whose fixed_bytes() are more is taken only if none is smaller.
  double max_fixed_bytes = std::numeric_limits<double>::infinity();
  /// The method that the memory was shared out for. It is taken wherever it can meet the request.
  std::optional<MethodOptions> planned;
};

/// The most bytes that tables of convolution functions may take. `spare_bytes` is what --memory
/// allows, or 0 without it.
double kernel_budget(const MethodOptions& options, const Backend& backend, double spare_bytes = 0);

/// Plans the method that the options name, or the cheapest one that meets the request. Throws
/// UsageError or ResourceError, naming a method that would do.
ChosenMethod choose_method(OperatorRequest request, const MethodOptions& options,
                           const Workload& workload);
/// For a caller that offers no other methods: the options name one, and a refusal names no other.
ChosenMethod choose_method(OperatorRequest request,
                           const MethodOptions& options = {WMethod::stacking});

}  // namespace uvsplat
