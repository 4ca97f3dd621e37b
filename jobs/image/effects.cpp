#include "jobs/image/effects.hpp"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "compute/methods/beams_in_image.hpp"
#include "engine/clean/blend.hpp"
#include "engine/core/error.hpp"
#include "engine/sky/screen_power.hpp"
#include "engine/sky/smooth_image.hpp"

namespace uvsplat {
namespace {

/// Σ weight · pattern² / Σ weight
struct MeanSquare {
  SkyFunction function;
  double reach_wavelengths = 0;
};

/// With each weight in the first sum multiplied by a power of its Taylor weight.
MeanSquare mean_square(const SampleSet& samples, const BeamPatterns& beams, double reference_hz = 1,
                       int power = 0) {
  const std::vector<double> weights = weights_by_pattern(samples, beams, reference_hz, power);
  const double total = total_weight(samples);
  MeanSquare mean;
  mean.reach_wavelengths = beams.widest_reach();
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

/// function(beam) on the sky, and zero off it.
template <class Function>
std::unique_ptr<Image> upload(HostImage beam, Backend& backend, Function&& function) {
  for (int y = 0; y < beam.geometry.height; ++y) {
    for (int x = 0; x < beam.geometry.width; ++x)
      beam.at(x, y) = beam.geometry.on_sky(x, y) ? static_cast<float>(function(beam.at(x, y))) : 0;
  }
  auto image = backend.make_image(beam.geometry);
  backend.upload(beam, *image);
  return image;
}

}  // namespace

EffectOptions effect_options(const ImagingOptions& options) {
  EffectOptions effects{options.primary_beam, options.aterms, options.beam_limit};
  if (effects.primary_beam.model.empty() && options.is_mosaic())
    effects.primary_beam.model = "airy";
  return effects;
}

Effects::Effects(const EffectOptions& options, const Instrument& instrument,
                 const Observation& observation, const std::vector<Product>& products,
                 const RunContext& context)
    : beam_limit_(options.beam_limit) {
  if (!options.primary_beam.model.empty()) {
    primary_beam_.emplace(options.primary_beam, instrument, observation, products);
    context.notice("Primary beam: " + primary_beam_->describe());
  }
  if (!options.aterms.empty()) {
    screens_ = std::make_shared<JonesScreens>(
        read_jones_screens(options.aterms, observation.phase_centre, instrument.circular_feeds));
  }
}

double Effects::reach_wavelengths(const SampleSet& samples) const {
  return primary_beam_ ? primary_beam_->patterns_of(samples, Product::i)->widest_reach() : 0;
}

void Effects::add_to(OperatorRequest& request, std::span<const double> band_hz) const {
  request.screens = screens_;
  for (std::size_t i = 0; primary_beam_ && i < request.samples.size(); ++i)
    request.beams.push_back(
        primary_beam_->patterns_of(*request.samples[i], request.products[i], band_hz));
}

BeamPower Effects::no_power(const ImageGeometry& geometry, int terms) const {
  const std::size_t moments = primary_beam_ && terms > 1 ? 2 * terms - 1 : 0;
  return {HostImage(geometry),
          moments > 0 ? std::vector(moments, HostImage(geometry)) : std::vector<HostImage>(),
          std::vector<double>(primary_beam_ ? primary_beam_->pointings().size() : 0)};
}

void Effects::add_power(const OperatorRequest& request, std::size_t product, double share,
                        double reference_hz, BeamPower& sum) const {
  const SampleSet& samples = *request.samples[product];
  const BeamPatterns* beams = request.beams.empty() ? nullptr : request.beams[product].get();
  const MeanSquare mean =
      beams ? mean_square(samples, *beams)
            : MeanSquare{[](auto, auto, std::span<float> ones) { std::ranges::fill(ones, 1.0F); }};
  HostImage squares = smooth_image(request.geometry, mean.reach_wavelengths, mean.function);
  double gain = 1;
  if (screens_) {
    const float before = std::ranges::max(squares.pixels);
    multiply_by_screen_power(squares, *screens_, samples, request.products[product], beams);
    if (before > 0) gain = std::ranges::max(squares.pixels) / before;
  }
  for (std::size_t i = 0; i < squares.pixels.size(); ++i)
    sum.image.pixels[i] += static_cast<float>(share) * squares.pixels[i];
  if (!primary_beam_) return;
  for (int power = 0; power < std::ssize(sum.moments); ++power) {
    const SkyFunction moment = mean_square(samples, *beams, reference_hz, power).function;
    blend(sum.moments[power], smooth_image(request.geometry, mean.reach_wavelengths, moment), 1,
          share);
  }
  double* at_pointing = sum.at_pointings.data();
  for (const DirectionCosines& pointing : primary_beam_->pointings()) {
    float value = 0;
    mean.function({&pointing.l, 1}, {&pointing.m, 1}, {&value, 1});
    *at_pointing++ += share * gain * value;
  }
}

Sensitivity sensitivity_of(BeamPower power, Team& team) {
  const std::span pixels(power.image.pixels);
  team.sum_to_leader(pixels);
  team.broadcast(std::as_writable_bytes(pixels));
  team.sum(power.at_pointings);
  power.at_pointings.push_back(std::ranges::max(pixels));
  const auto most = static_cast<float>(std::ranges::max(power.at_pointings));
  if (!(most > 0)) throw InputError("the beam is zero all over the image; check its file");
  for (float& pixel : pixels) pixel = std::sqrt(std::max(pixel, 0.0F) / most);
  std::vector<HostImage>& moments = power.moments;
  for (HostImage& moment : moments) team.sum_to_leader(moment.pixels);
  for (std::size_t k = 1; k < moments.size(); ++k)
    std::ranges::transform(moments[k].pixels, moments[0].pixels, moments[k].pixels.begin(),
                           std::divides());
  if (!moments.empty()) moments.erase(moments.begin());
  return {std::move(power.image), std::sqrt(most), std::move(moments)};
}

Flattening Effects::flattening(const Sensitivity& seen, Backend& backend) const {
  return {upload(seen.beam, backend, [&](double beam) { return 1 / std::max(beam, beam_limit_); }),
          1 / (seen.peak * seen.peak)};
}

std::unique_ptr<Image> Effects::inside_limit(const HostImage& beam, Backend& backend) const {
  if (std::ranges::max(beam.pixels) < beam_limit_) {
    throw InputError(
        fmt::format("the beam is below --beam-limit {:g} all over the image; move "
                    "the image with --shift, or lower the limit",
                    beam_limit_));
  }
  return upload(beam, backend, [&](double level) { return level >= beam_limit_; });
}

}  // namespace uvsplat
