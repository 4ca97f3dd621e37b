#pragma once

#include <memory>
#include <vector>

#include "compute/methods/idg/screen_fit.hpp"
#include "compute/methods/method_plan.hpp"
#include "engine/sky/beam_patterns.hpp"

// Image-domain gridding, after van der Tol, Veenboer and Offringa (2018).
namespace uvsplat::idg {

/// The numbers that describe a screen at one pixel.
inline int parts_per_screen(const OperatorRequest& request) {
  return !request.screens ? 0 : request.screens->is_tec() ? 1 : 8;
}

/// How much there is to do in one product's adjoint.
struct Work {
  double samples = 0;
  double runs = 0;
  double single_runs = 0;  ///< Those of one channel.
  double groups = 0;
  double subgrids = 0;
};

struct Plan {
  /// Its kernel's transform is the taper, and its planes are the w-layers.
  ImagingPlan grid;
  int side = 0;  ///< Of a subgrid.
  /// The uv plane is cut into squares of this many cells. Each has a subgrid about it, whose margin
  /// holds what the taper, the w-term and the screens spread a sample over.
  int tile = 0;
  int longest_run = 0;
  ScreenSteps steps;
  std::shared_ptr<const ScreenFit> fit;  ///< Null without screens.
  Work work;
  double cost = 0;

  int colours_per_axis() const { return (side + tile - 1) / tile; }
};

/// What a back end can do, and at what price.
struct Machine {
  std::vector<int> sides;  ///< Multiples of 8.
  /// Whether a prediction takes as long for a short run as for the longest.
  bool pads_runs = false;
  std::function<bool(int)> good_length;
  /// Of the subgrids and the transforms of the layers.
  std::function<double(const Plan&)> cost;
};

/// The cheapest plan within the epsilon; or, where the screens are too rough for that, within the
/// larger error that its grid then promises. Throws UsageError, and InputError for the screens.
Plan make_plan(const OperatorRequest& request, const Machine& machine);

}  // namespace uvsplat::idg
