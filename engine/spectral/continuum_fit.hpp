#pragma once

#include <span>
#include <vector>

#include "engine/spectral/channel_runs.hpp"
#include "engine/spectral/doppler.hpp"
#include "engine/spectral/spectral_plan.hpp"

namespace uvsplat {

/// That of a polynomial through these channels, at the worse edge of a band, over a channel's own.
double noise_of_fit(std::span<const double> free_hz, int order, ChannelEdges band);

/// Takes a polynomial in frequency from each spectrum of one band: each row, window and correlation
/// has its own, by weighted least squares over the line-free channels.
class ContinuumFit {
 public:
  ContinuumFit(std::span<const Channel> channels, int order, LineFree line_free,
               DopplerTrack doppler);

  /// Flags a spectrum whose own flags leave too little to fit.
  void subtract(VisBlock& block);

 private:
  struct Window {
    IndexRange channels;
    std::vector<int> free;    ///< At the present time.
    double max_variance = 0;  ///< Of a fit at the window's ends, in that of one channel.
  };

  void aim(double factor);
  bool subtract_from(VisBlock& block, const Window& window, std::size_t start) const;

  int terms_;
  LineFree line_free_;
  DopplerTrack doppler_;
  std::vector<double> frequencies_hz_;
  std::vector<double> abscissae_;  ///< From −1 to 1 across each window.
  std::vector<Window> windows_;
  double factor_ = 0;
};

/// Flags every channel that is not line-free.
void flag_lines(const LineFree& line_free, const DopplerTrack& doppler, VisBlock& block);

}  // namespace uvsplat
