#pragma once

#include <vector>

#include "engine/samples/visibility_source.hpp"

namespace uvsplat::search {

/// The channels and the cadence of a stream.
///
/// A track is timed at the middle of its sweep, where an error in its DM does not move it. That is
/// counted in steps: integrations from the first, with whole numbers at their middles.
struct SearchBand {
  std::vector<double> frequency_hz;  ///< Ascending.
  std::vector<double> width_hz;
  double step_s = 0;
  int steps = 0;  ///< In the whole stream, less its gaps.

  int channels() const { return static_cast<int>(frequency_hz.size()); }
  /// From the highest channel to the lowest.
  double sweep_steps(double dm) const;
  /// From the middle of the sweep to the channel; negative for the high ones.
  double delay_steps(double dm, int channel) const;
  /// Within the channel.
  double smear_steps(double dm, int channel) const;
};

inline constexpr int min_integrations = 8;

/// Throws InputError for a stream too short to search.
SearchBand band_of(const Numbering& numbering);

}  // namespace uvsplat::search
