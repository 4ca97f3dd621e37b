#pragma once

#include <limits>
#include <optional>

#include "compute/cpu/pixel_kernels.hpp"
#include "compute/cpu/pixel_rows.hpp"
#include "engine/ops/deconvolver.hpp"

namespace uvsplat::cpu {

/// Counts a minor cycle's components, and knows when it must end.
class MinorCycle {
 public:
  MinorCycle(const MinorCycleSettings& settings, HostImage& model, const RunContext& context)
      : settings_(settings), model_(model), context_(context) {}

  int components() const { return components_; }
  /// Subnormal peaks do not count, since a share of one may be nothing.
  float threshold() const {
    return static_cast<float>(std::clamp<double>(settings_.threshold_jy,
                                                 std::numeric_limits<float>::min(),
                                                 std::numeric_limits<float>::max()));
  }

  /// How the cycle ends at a peak of this magnitude, if it does.
  std::optional<MinorCycleResult> end_at(float magnitude) {
    if (std::isinf(magnitude) || magnitude / 2 > lowest_peak_)
      return {{MinorCycleStop::diverged, components_}};
    lowest_peak_ = std::min(lowest_peak_, magnitude);
    if (magnitude <= threshold()) return {{MinorCycleStop::threshold, components_}};
    if (components_ >= settings_.max_components)
      return {{MinorCycleStop::component_limit, components_}};
    return {};
  }

  /// Moves a share of a peak into the model.
  Component take(int x, int y, float peak) {
    if (components_++ % 16 == 0) {
      context_.progress("minor cycle", static_cast<double>(components_) / settings_.max_components);
    }
    const float flux = static_cast<float>(settings_.gain) * peak;
    model_.at(x, y) += flux;
    return {x, y, flux};
  }

 private:
  MinorCycleSettings settings_;
  HostImage& model_;
  const RunContext& context_;
  int components_ = 0;
  float lowest_peak_ = std::numeric_limits<float>::max();
};

inline void subtract_from_row(HostImage& residual, const PixelRow& row, const HostImage& psf,
                              Component component) {
  const ImageGeometry& geometry = psf.geometry;
  const int psf_y = row.y - component.y + geometry.centre_y();
  if (psf_y < 0 || psf_y >= geometry.height) return;
  const int shift = geometry.centre_x() - component.x;
  pixel_kernels().subtract(&residual.pixels[row.start],
                           &psf.pixels[static_cast<std::size_t>(psf_y) * geometry.width], shift,
                           overlap(row.x, {-shift, geometry.width - shift}), component.flux);
}

}  // namespace uvsplat::cpu
