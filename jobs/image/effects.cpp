#include "jobs/image/effects.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "compute/methods/beams_in_image.hpp"
#include "engine/clean/blend.hpp"
#include "engine/core/error.hpp"
#include "engine/sky/facets/facet_power.hpp"
#include "engine/sky/screen_power.hpp"
#include "engine/sky/smooth_image.hpp"
#include "engine/sky/telescopes/beam_choice.hpp"
#include "engine/sky/telescopes/beam_screens.hpp"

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
  EffectOptions effects{options.primary_beam, options.aterms, options.beam_limit, options.facets};
  BeamOptions& beam = effects.primary_beam;
  if (options.facets.beam && beam.model.empty()) beam.model = "auto";
  if (options.has_mean_beam() && !options.facets.beam) beam = {};
  if (beam.model.empty() && options.is_mosaic())
    beam.model = beam.diameter_m > 0 || beam.blockage_m ? "airy" : mosaic_beam_model;
  return effects;
}

std::shared_ptr<const StationBeams> mean_beam_of(const ImagingOptions& options,
                                                 const Instrument& instrument,
                                                 const Observation& observation,
                                                 const RunContext& context) {
  auto beams = std::make_shared<StationBeams>(options.primary_beam, instrument, observation);
  if (options.facets.beam) return beams;
  require(!beams->aperture_array() || options.data.selection.products == std::vector{Product::i},
          "the mean beam of an aperture array corrects only Stokes I; for other products use "
          "--primary-beam auto or --apply-facet-beam");
  context.notice("Primary beam: " + beams->describe());
  return beams;
}

Effects::Effects(const EffectOptions& options, const Instrument& instrument,
                 const Observation& observation, const std::vector<Product>& products,
                 const RunContext& context)
    : beam_limit_(options.beam_limit) {
  if (options.facets.any()) {
    read_facets(options, instrument, observation, products, context);
    return;
  }
  const bool has_beam = !options.primary_beam.model.empty();
  if (has_beam &&
      choose_beam(options.primary_beam, instrument, observation) == BeamKind::aperture_array) {
    require(options.aterms.empty(),
            fmt::format("the beam of {} is applied as screens, so it cannot go with --aterms; "
                        "multiply it into that file's screens, or leave one out",
                        instrument.telescope));
    stations_ = std::make_shared<StationBeams>(options.primary_beam, instrument, observation);
    require(stations_->is_differential() || std::ranges::all_of(products, is_stokes),
            fmt::format(
                "through the whole beam of {}, each correlation sees a mixture of the sky's; use "
                "Stokes I, or data that are corrected at the centre, with --differential-beam",
                instrument.telescope));
    context.notice("Primary beam: " + stations_->describe());
    if (const std::string warning = warn_of_coarse_screens(*stations_); !warning.empty())
      context.warning(warning);
  } else if (has_beam) {
    primary_beam_.emplace(options.primary_beam, instrument, observation, products);
    context.notice("Primary beam: " + primary_beam_->describe());
  }
  if (!options.aterms.empty()) {
    screens_ = std::make_shared<JonesScreens>(
        read_jones_screens(options.aterms, observation.phase_centre, instrument.circular_feeds));
  }
}

void Effects::read_facets(const EffectOptions& options, const Instrument& instrument,
                          const Observation& observation, const std::vector<Product>& products,
                          const RunContext& context) {
  std::shared_ptr<const StationBeams> beams;
  if (options.facets.beam) {
    beams = std::make_shared<StationBeams>(options.primary_beam, instrument, observation);
    context.notice("Primary beam: " + beams->describe());
  }
  facets_ = std::make_shared<Facets>(options.facets, beams, instrument, observation, context);
  const bool is_diagonal = facets_->elements() == 2 && std::ranges::none_of(products, is_imaginary);
  require(facets_->elements() == 1 || is_diagonal || std::ranges::all_of(products, is_stokes),
          "the facets' gains or beams mix these correlations; image Stokes parameters, as with "
          "--pol IQUV");
}

bool Effects::mixes_stokes() const {
  return stations_ || (screens_ && !screens_->is_tec()) || (facets_ && facets_->mixes_stokes());
}

void Effects::lay_out(const ImageGeometry& geometry, const RunContext& context) {
  if (facets_) facets_->lay_out(geometry, context);
}

void Effects::check_imaging(const ImagingOptions& options) const {
  require(!facets_ || !mixes_stokes() || !options.deconvolves() ||
              std::ranges::count_if(options.data.selection.products, is_stokes) < 2 ||
              (options.planes.joins_products() && options.planes.nterms == 1),
          "through the facets' gains the Stokes parameters leak into each other, so they must be "
          "cleaned together; add --join-polarizations, and leave out --nterms");
  if (!stations_) return;
  const MethodOptions& method = options.method;
  require((method.w == WMethod::automatic || method.w == WMethod::idg) &&
              method.beam != BeamMethod::image,
          "an aperture array's beam needs --w-method idg; leave out --w-method and --beam-method");
  const std::vector<Product>& products = options.data.selection.products;
  require(stations_->is_differential() || products == std::vector{Product::i},
          "an aperture array's whole beam turns Q and U into each other, so it serves only --pol "
          "I; correct the data for the beam at the centre, and add --differential-beam");
  require(!options.deconvolves() || std::ranges::count_if(products, is_stokes) < 2 ||
              (options.planes.joins_products() && options.planes.nterms == 1),
          "through an aperture array's beam the Stokes parameters leak into each other, so they "
          "must be cleaned together; add --join-polarizations, and leave out --nterms");
}

double Effects::reach_wavelengths(const SampleSet& samples) const {
  return primary_beam_ ? primary_beam_->patterns_of(samples, Product::i)->widest_reach() : 0;
}

void Effects::add_to(OperatorRequest& request, std::span<const double> band_hz) const {
  request.facets = facets_;
  request.screens = screens_;
  // The products have the same rows and channels.
  if (stations_ && !request.samples.empty())
    request.screens = std::make_shared<JonesScreens>(
        beam_screens(*stations_, *request.samples.front(), request.geometry, band_hz));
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
  if (facets_) {
    const std::size_t first = request.leaks() ? 0 : product;
    const std::size_t count = request.leaks() ? request.samples.size() : 1;
    return blend(
        sum.image,
        facet_power(*facets_, std::span(request.samples).subspan(first, count),
                    std::span(request.products).subspan(first, count), request.products[product]),
        1, share);
  }
  const SampleSet& samples = *request.samples[product];
  const BeamPatterns* beams = request.beams.empty() ? nullptr : request.beams[product].get();
  const MeanSquare mean =
      beams ? mean_square(samples, *beams)
            : MeanSquare{[](auto, auto, std::span<float> ones) { std::ranges::fill(ones, 1.0F); }};
  HostImage squares = smooth_image(request.geometry, mean.reach_wavelengths, mean.function);
  double gain = 1;
  if (request.screens) {
    const float before = std::ranges::max(squares.pixels);
    multiply_by_screen_power(squares, *request.screens, samples, request.products[product], beams);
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

Sensitivity sensitivity_of(BeamPower power, Team& team, bool is_absolute) {
  const std::span pixels(power.image.pixels);
  team.sum_to_leader(pixels);
  team.broadcast(std::as_writable_bytes(pixels));
  team.sum(power.at_pointings);
  power.at_pointings.push_back(std::ranges::max(pixels));
  const auto most = is_absolute ? 1 : static_cast<float>(std::ranges::max(power.at_pointings));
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
  if (std::ranges::min(beam.pixels) >= beam_limit_) return nullptr;
  return upload(beam, backend, [&](double level) { return level >= beam_limit_; });
}

}  // namespace uvsplat
