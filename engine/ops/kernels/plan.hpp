#pragma once

#include <algorithm>
#include <functional>
#include <limits>
#include <string>

#include "engine/core/geometry.hpp"
#include "engine/ops/kernels/kernel_request.hpp"
#include "engine/ops/kernels/sample_extent.hpp"
#include "engine/ops/kernels/w_planes.hpp"

namespace uvsplat {

/// How to transform between some samples and an image within an error.
struct ImagingPlan {
  ImageGeometry geometry;
  SampleExtent extent;
  double epsilon = 0;
  Kernel kernel;
  int grid_width = 0;   ///< Cells along u.
  int grid_height = 0;  ///< Cells along v.
  WPlanes planes;
  double predicted_error = 0;
  KernelLookup lookup = KernelLookup::native;
  int oversampling = 0;  ///< Not zero exactly where the look-up is nearest or linear.
  bool by_hand = false;  ///< Then `predicted_error` stands in place of the epsilon.
  int bin_cap = 0;       ///< As in KernelRequest.
  /// For `cpu`, unless it is empty: each pixel's n − 1, within the plan's range, or NaN off the
  /// sky.
  std::span<const double> n_table;

  /// u runs against x, because east is to the left.
  double cells_per_u() const { return -geometry.scale_rad * grid_width; }
  double cells_per_v() const { return geometry.scale_rad * grid_height; }
  double padding() const;
  double promised_error() const { return by_hand ? std::max(epsilon, predicted_error) : epsilon; }
  /// How many cells the samples and their kernels can span.
  double span_u() const;
  double span_v() const;
};

/// What is left of a plan's cost and memory is then that of its grids and transforms.
inline ImagingPlan without_samples(ImagingPlan plan) {
  plan.extent.count = 0;
  return plan;
}

/// Its kernel, grid and planes, in a line.
std::string describe(const ImagingPlan& plan);

/// What one gridder on one device can do, and at what price.
struct CostModel {
  double min_epsilon = 0;
  double rounding_error = 0;  ///< Of a grid cell, relative to the typical cell.
  double lookup_error = 0;    ///< Of a kernel tap, relative to the typical tap.
  double max_array_bytes = std::numeric_limits<double>::infinity();
  /// Whether the transform handles a grid side well.
  std::function<bool(int)> good_length;
  /// For one adjoint, in any unit.
  std::function<double(const ImagingPlan&)> cost;
  /// The memory that the operator needs.
  std::function<double(const ImagingPlan&)> bytes;
};

inline constexpr double max_epsilon = 1e-2;
/// The least epsilon that 32-bit floats reach.
inline constexpr double min_single_epsilon = 1e-5;

/// n − 1 at the image's corner, or at the horizon.
double lowest_n(const ImageGeometry& geometry);

/// The distinct widths and heights, of good lengths, that these paddings give an image's grid.
std::vector<std::pair<int, int>> padded_sizes(int width, int height,
                                              std::span<const double> paddings,
                                              const std::function<bool(int)>& good_length);

/// How many additions of like size a float takes before its rounding nears the epsilon.
int max_additions(double epsilon);

/// Throws UsageError for an epsilon out of reach.
void check_epsilon(double epsilon, double min_epsilon);

/// The cheapest plan whose predicted error, at the worst place in the image, is within `epsilon`.
/// Where the request rules that out, it is the cheapest of those that come about as near as any.
ImagingPlan make_plan(const ImageGeometry& geometry, const SampleExtent& extent, double epsilon,
                      const CostModel& model, const KernelRequest& request = {});

}  // namespace uvsplat
