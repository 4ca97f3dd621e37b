#pragma once

#include <optional>
#include <string>

#include "engine/clean/clean_history.hpp"
#include "engine/core/run_context.hpp"

namespace uvsplat {

class SliceImager;

/// Why a cleaned image is no deeper.
struct ImageLimit {
  enum class Cause { thermal_noise, calibration, coverage, cleaning };

  Cause cause = Cause::thermal_noise;
  double noise_jy = 0;  ///< Of the residual.
  std::optional<double> thermal_noise_jy;

  /// The cause's name, for reports.
  std::string_view key() const;
  /// A sentence for people.
  std::string describe(bool self_calibrated) const;
};

/// From the residual visibilities of one product, in this process.
ImageLimit find_limit(SliceImager& slice, std::size_t product, CleanStop stop, double dirty_peak_jy,
                      const RunContext& context);

}  // namespace uvsplat
