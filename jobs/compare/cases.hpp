#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "compute/methods/method_plan.hpp"
#include "engine/core/geometry.hpp"
#include "engine/ops/kernels/kernel_request.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat::compare {

inline constexpr std::string_view base_sweep = "base";
inline constexpr auto sweep_names =
    std::to_array<std::string_view>({"epsilon", "support", "size", "samples", "order"});

enum class RowOrder { observed, by_baseline, shuffled };

/// What every gridder is asked to do once. A sweep changes one thing in the base case.
struct Case {
  std::string sweep = std::string(base_sweep);
  std::string setting;  ///< What it is changed to, such as "1e-03" or "shuffled".
  ImageGeometry geometry;
  double epsilon = 0;
  KernelRequest kernel;
  bool projects = false;  ///< W-projection, and not w-stacking.
  FixedTables tables;
  double row_share = 1;
  RowOrder order = RowOrder::observed;
};

/// The base case, and then those of each sweep.
std::vector<Case> make_cases(const Case& base, std::span<const std::string> sweeps);

/// The first `share` of the rows, in a new order. Rows move only among those with the same
/// channels.
SampleSet rearranged(const SampleSet& samples, double share, RowOrder order);

}  // namespace uvsplat::compare
