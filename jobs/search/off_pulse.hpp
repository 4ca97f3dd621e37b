#pragma once

#include <vector>

#include "jobs/search/detection.hpp"
#include "jobs/search/integration.hpp"
#include "jobs/search/search_band.hpp"

namespace uvsplat::search {

/// The beam towards one place: [(step − steps.begin) × channels + channel]
struct DynamicSpectrum {
  StepRange steps;
  int channels = 0;
  std::vector<float> sum;  ///< Of flux times weight.
  std::vector<float> weight;
};

/// What is left of the steady sky under a pulse.
struct Pedestal {
  double flux_jy = 0;
  double error_jy = 0;  ///< If the noise is as the weights promise.
};

/// What the beam holds before and after a pulse. Each stays as it is here unless the data clearly
/// say otherwise, so that its own error costs an ordinary burst nothing.
struct OffPulse {
  /// Over what the weights promise. A bright steady source adds noise at its own place alone.
  double noise_excess = 1;
  Pedestal pedestal;
};

OffPulse measure_off_pulse(const DynamicSpectrum& spectrum, const SearchBand& band,
                           const Detection& pulse);

}  // namespace uvsplat::search
