#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/ops/kernels/plan.hpp"
#include "engine/sky/jones_screens.hpp"

namespace uvsplat::idg {

/// Subgrids need screens of limited bandwidth over a field larger than the image, and a file gives
/// neither. This fits each screen across the image with a sum of wide Gaussians, which goes on
/// smoothly past the edge.
class ScreenFit {
 public:
  /// Turns a screen's values at the nodes into those at some places along an axis.
  using Weights = std::vector<double>;

  /// The fit of least bandwidth that follows the roughest screens to within `error`; null if none.
  static std::shared_ptr<const ScreenFit> within(double error,
                                                 std::shared_ptr<const JonesScreens> screens,
                                                 const ScreenSteps& steps,
                                                 const ImageGeometry& geometry, double lowest_hz);

  /// How many cells further than its taper a baseline's screens spread a sample on this grid.
  double reach_cells(const ImagingPlan& grid) const;

  /// For places in pixels from the image's centre, along x (axis 0) or y.
  Weights weights(int axis, std::span<const double> places) const;
  /// A part of a screen, as for JonesScreens::value, indexed [place along x][place along y].
  std::vector<double> evaluate(int screen, int part, const Weights& x, const Weights& y) const;

 private:
  /// A baseline's two screens at the nodes, part by part.
  using Pair = std::array<std::vector<std::vector<double>>, 2>;

  ScreenFit() = default;
  double node_place(int axis, int node) const;
  std::vector<double> at_nodes(int screen, int part) const;
  void pick_pairs(const ScreenSteps& steps);
  /// The four elements of J₁ J₂ᴴ, or the one of TEC screens.
  std::vector<std::vector<std::complex<double>>> seen(const Pair& pair, const Weights& x,
                                                      const Weights& y) const;
  double misfit() const;

  std::shared_ptr<const JonesScreens> screens_;
  std::array<IndexRange, 2> pixels_;  ///< From the image's centre.
  std::vector<JonesScreens::Stencil> stencils_;
  std::vector<Pair> pairs_;  ///< The worst baselines, which stand for all.
  double lowest_hz_ = 0;
  double error_ = 0;
  double width_ = 0;  ///< The Gaussians' σ, in halves of the image.
};

}  // namespace uvsplat::idg
