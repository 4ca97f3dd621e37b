#pragma once

#include <array>
#include <functional>
#include <string>
#include <vector>

#include "engine/ops/kernels/kernel.hpp"

namespace uvsplat::nufft {

/// Along z, y and x. Two axes are treated as three, of which the first is one cell long.
using Triple = std::array<int, 3>;

inline Triple as_triple(const std::vector<int>& sides) {
  return {sides.size() == 3 ? sides[0] : 1, sides[sides.size() - 2], sides.back()};
}

struct Request {
  std::vector<int> shape;  ///< Two or three sides, the slowest axis first.
  std::size_t points = 0;
  double epsilon = 0;
  KernelShape kernel = KernelShape::semicircle;
  double padding = 0;  ///< 0 for the planner's choice.
};

/// A grid, and the one kernel that serves all its axes.
struct Plan {
  Request request;
  std::vector<int> grid;
  Kernel kernel;
  double corner_error = 0;  ///< Predicted for a source in the image's corner.
  double even_error = 0;    ///< For an image that is about as bright everywhere.

  int axes() const { return static_cast<int>(grid.size()); }
  /// What undoes the kernel's taper, for each pixel along an axis.
  std::vector<double> correction(int axis) const;
};

/// What a back end can do, and at what price. The errors are as in CostModel.
struct Prices {
  double rounding_error = 0;
  double lookup_error = 0;
  std::function<bool(int)> good_length;
  std::function<double(const Plan&)> cost;
};

/// The cheapest plan whose corner_error is within the epsilon. Where the request rules that out, it
/// comes nearest, in even_error first.
Plan make_plan(const Request& request, const Prices& prices);

/// Throws UsageError if not even the even_error is within the epsilon.
void check_reached(const Plan& plan);

/// Its kernel and grid, in a line.
std::string describe(const Plan& plan);
/// Such as "64 x 48".
std::string describe(const std::vector<int>& sides);

/// The product of the sides, which may be beyond any integer.
double volume(const std::vector<int>& sides);

}  // namespace uvsplat::nufft
