#include "api/effects.hpp"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/effects/screen_power.hpp"
#include "engine/effects/smooth_image.hpp"
#include "engine/groups/beams_in_image.hpp"

namespace uvsplat {
namespace {

/// Σ weight · pattern² / Σ weight
struct MeanSquare {
  SkyFunction function;
  double reach_wavelengths = 0;
};

MeanSquare mean_square(const SampleSet& samples, const BeamPatterns& beams) {
  const std::vector<double> weights = weights_by_pattern(samples, beams);
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  MeanSquare mean;
  for (int pattern = 0; pattern < beams.count(); ++pattern)
    mean.reach_wavelengths = std::max(mean.reach_wavelengths, beams.reach_wavelengths(pattern));
  mean.function = [&beams, weights, total](auto l, auto m, std::span<float> sums) {
    std::ranges::fill(sums, 0.0F);
    std::vector<float> values(sums.size());
    for (int pattern = 0; pattern < beams.count(); ++pattern) {
      if (weights[pattern] == 0) continue;
      beams.evaluate(pattern, l, m, values);
      const auto share = static_cast<float>(weights[pattern] / total);
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += share * values[i] * values[i];
    }
  };
  return mean;
}

}  // namespace

Effects::Effects(const ImagingOptions& options, VisibilitySource& source,
                 const Observation& observation, const RunContext& context)
    : beam_limit_(options.beam_limit) {
  const Instrument instrument = source.instrument();
  BeamOptions beam = options.primary_beam;
  if (beam.model.empty() && options.is_mosaic()) beam.model = "airy";
  if (!beam.model.empty()) {
    primary_beam_.emplace(beam, instrument, observation, options.data.selection.products);
    context.notice("Primary beam: " + primary_beam_->describe());
  }
  if (!options.aterms.empty()) {
    screens_ = std::make_shared<JonesScreens>(
        read_jones_screens(options.aterms, observation.phase_centre, instrument.circular_feeds));
  }
}

void Effects::add_to(OperatorRequest& request) const {
  request.screens = screens_;
  for (std::size_t i = 0; primary_beam_ && i < request.samples.size(); ++i)
    request.beams.push_back(primary_beam_->patterns_of(*request.samples[i], request.products[i]));
}

Sensitivity Effects::sensitivity(const OperatorRequest& request, std::size_t product) const {
  const SampleSet& samples = *request.samples[product];
  const BeamPatterns* beams = request.beams.empty() ? nullptr : request.beams[product].get();
  const MeanSquare mean =
      beams ? mean_square(samples, *beams)
            : MeanSquare{[](auto, auto, std::span<float> ones) { std::ranges::fill(ones, 1.0F); }};
  HostImage squares = smooth_image(request.geometry, mean.reach_wavelengths, mean.function);
  float most = std::ranges::max(squares.pixels);
  // The peak may lie between the pixels, or outside the image.
  for (const DirectionCosines& pointing :
       primary_beam_ ? primary_beam_->pointings() : std::vector<DirectionCosines>()) {
    float value = 0;
    mean.function({&pointing.l, 1}, {&pointing.m, 1}, {&value, 1});
    most = std::max(most, value);
  }
  if (screens_) {
    most /= std::ranges::max(squares.pixels);
    multiply_by_screen_power(squares, *screens_, samples, request.products[product], beams);
    most *= std::ranges::max(squares.pixels);
  }
  if (!(most > 0)) throw InputError("the beam is zero all over the image; check its file");
  for (float& pixel : squares.pixels) pixel = std::sqrt(std::max(pixel, 0.0F) / most);
  return {std::move(squares), std::sqrt(most)};
}

}  // namespace uvsplat
