#pragma once

#include <span>
#include <vector>

#include "engine/spectral/channel_runs.hpp"
#include "engine/spectral/doppler.hpp"
#include "engine/spectral/spectral_plan.hpp"

namespace uvsplat {

/// Puts the channels of one band on a plan's grid, one integration at a time. A new channel that is
/// wider than the data's comes as several parts, each gridded at its own frequency.
class Regridder {
 public:
  /// It makes those of the `wanted` channels of the grid that the data reach at any time.
  Regridder(std::span<const Channel> channels, const SpectralPlan& plan, IndexRange wanted,
            DopplerTrack doppler);

  const std::vector<Channel>& parts() const { return parts_; }
  /// For each part, the number of its channel.
  const std::vector<int>& numbers() const { return numbers_; }
  /// Baselines keep their lengths in wavelengths. A part that a row does not reach is flagged.
  void apply(VisBlock& block);

 private:
  /// The parts that one run gives to one channel.
  struct Group {
    std::size_t run = 0;
    IndexRange parts;
  };
  /// What one part is made of, at the present time.
  struct Taps {
    int first = 0;  ///< Within the run.
    int count = 0;  ///< 0 beyond the data.
    int nearest = 0;
    float share = 0;  ///< Of the second, when interpolating.
    float weight_factor = 1;
  };

  void add_parts(std::size_t run, ChannelEdges channel, int number);
  void aim(double factor);
  Taps taps_at(const ChannelRun& run, double hz, double width_hz) const;
  void share_weight(std::span<Taps> group) const;
  void regrid_row(const VisBlock& from, std::size_t row, VisBlock& to) const;

  std::vector<ChannelRun> runs_;
  Regridding method_;
  DopplerTrack doppler_;
  std::vector<Channel> parts_;
  std::vector<int> numbers_;
  std::vector<Group> groups_;
  std::vector<Taps> taps_;
  double factor_ = 0;  ///< That the taps are for.
};

}  // namespace uvsplat
