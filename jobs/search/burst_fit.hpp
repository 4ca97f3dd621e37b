#pragma once

#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/observation.hpp"
#include "jobs/search/detection.hpp"
#include "jobs/search/off_pulse.hpp"
#include "jobs/search/search_band.hpp"

namespace uvsplat::search {

/// The signal-to-noise ratio of the filter that is matched to this pulse.
double matched_snr(const DynamicSpectrum& spectrum, const SearchBand& band, const Detection& pulse);

struct FitLimits {
  double scale_rad = 0;
  int max_width = 1;
  int margin = 0;        ///< The steps to look at, before and after the sweep.
  int steady_steps = 0;  ///< How many the steady sky was fitted to.
};

/// Refines a detection by direct sums over the ring, with the whole w-term: its place, time, DM and
/// width all come free of the search's grids.
class BurstFit {
 public:
  /// The ring and the band must outlive it, and not change.
  BurstFit(const Ring& ring, const SearchBand& band, const Detection& detection,
           const FitLimits& limits);

  const Detection& burst() const { return burst_; }
  const DynamicSpectrum& spectrum() const { return spectrum_; }
  /// Whether its few brightest channels hold most of it, as with interference.
  bool narrow_band() const;
  /// In Jy/beam, centred on the burst, which lies at `direction`.
  HostImage cut_out(int side, const SkyDirection& phase_centre,
                    const SkyDirection& direction) const;

 private:
  void form_beam();
  void fit_pulse(double span_steps);
  void collapse();
  void fit_place();
  /// exp(−2πi (ul + vm + w(n − 1))) for each baseline.
  void steer(double l, double m, int channel, std::vector<Complex>& phasors) const;
  /// For each channel, of the collapsed samples.
  std::vector<double> amplitudes_at(double l, double m) const;

  const Ring& ring_;
  const SearchBand& band_;
  FitLimits limits_;
  Detection burst_;
  std::span<const Baseline> baselines_;
  DynamicSpectrum spectrum_;
  std::vector<float> gain_;  ///< Laid out like it: what multiplies the samples.
  std::vector<Complex>
      collapsed_;  ///< Through the matched filter: [channel × baselines + baseline]
  double collapsed_weight_ = 0;
  double pedestal_weight_ = 0;  ///< What that filter makes of a steady jansky.
};

}  // namespace uvsplat::search
