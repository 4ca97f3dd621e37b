#include "engine/clean/averaged_channels.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <utility>
#include <valarray>

#include "engine/clean/spectral_fit.hpp"
#include "engine/ops/search_image.hpp"

namespace uvsplat {
namespace {

/// Channels × averages: it turns the averages' fluxes into their polynomial's in each channel.
Matrix fit_at_channels(std::span<const double> channels_hz, std::span<const double> averages_hz,
                       const std::vector<double>& weights, int terms) {
  const auto [low_hz, high_hz] = std::ranges::minmax(channels_hz);
  const double width_hz = high_hz > low_hz ? high_hz - low_hz : 1;
  const std::valarray<double> hz(averages_hz.data(), averages_hz.size());
  const PolynomialFit fit((hz - low_hz) / width_hz, weights, terms);
  Matrix matrix(channels_hz.size(), std::vector<double>(weights.size()));
  for (std::size_t average = 0; average < weights.size(); ++average) {
    std::vector<double> unit(weights.size());
    unit[average] = 1;
    const std::vector<double> coefficients = fit.coefficients(unit);
    for (std::size_t channel = 0; channel < matrix.size(); ++channel) {
      double& value = matrix[channel][average];
      for (const double coefficient : std::views::reverse(coefficients))
        value = value * (channels_hz[channel] - low_hz) / width_hz + coefficient;
    }
  }
  return matrix;
}

class AveragedChannels final : public Deconvolver {
 public:
  AveragedChannels(Backend& backend, std::unique_ptr<Deconvolver> inner, const Joining& joining,
                   std::span<const double> frequencies_hz, int terms)
      : backend_(backend),
        inner_(std::move(inner)),
        into_(joining.averaged_into),
        joining_(joining) {
    joining_.averaged_into.clear();
    std::vector<double>& weights = joining_.channel_weights;
    weights.assign(into_.back() + 1, 0);
    for (std::size_t i = 0; i < into_.size(); ++i) weights[into_[i]] += joining.channel_weights[i];
    std::vector<double> averages_hz(weights.size());
    for (std::size_t i = 0; i < into_.size(); ++i) {
      shares_.push_back(joining.channel_weights[i] / weights[into_[i]]);
      averages_hz[into_[i]] += shares_[i] * frequencies_hz[i];
    }
    joining_.spectral_fit = polynomial_projection(averages_hz, weights, terms);
    to_channels_ = fit_at_channels(frequencies_hz, averages_hz, weights, terms);
  }

  MinorCycleResult run(std::span<const CleanPlane> planes, const MinorCycleSettings& given,
                       const RunContext& context) override {
    MinorCycleSettings settings = given;
    settings.mask_only_above();
    settings.joining = joining_;
    const Averages averages = averages_of(planes);
    MinorCycleResult result = inner_->run(averages.planes, settings, context);
    const std::size_t products = joining_.products;
    for (std::size_t plane = 0; plane < planes.size(); ++plane) {
      const std::vector<double>& row = to_channels_[plane / products];
      for (std::size_t j = 0; j < row.size(); ++j) {
        backend_.apply(PixelOperation::add, planes[plane].model,
                       averages.planes[j * products + plane % products].model, row[j]);
      }
      if (settings.keeps_residuals)
        backend_.copy(averages.planes[average_of(plane)].residual, planes[plane].residual);
    }
    for (ScaleComponent& component : result.taken) component.flux = in_channels(component.flux);
    return result;
  }

  std::optional<double> peak_over_scales(std::span<const CleanPlane> planes,
                                         const MinorCycleSettings& given,
                                         const RunContext& context) override {
    if (!given.multiscale.enabled) return {};
    MinorCycleSettings settings = given;
    settings.joining = joining_;
    return inner_->peak_over_scales(averages_of(planes).planes, settings, context);
  }

 private:
  /// Their models start at zero.
  struct Averages {
    std::vector<std::unique_ptr<Image>> images;
    std::vector<CleanPlane> planes;
  };

  std::size_t average_of(std::size_t plane) const {
    const std::size_t products = joining_.products;
    return into_[plane / products] * products + plane % products;
  }

  Averages averages_of(std::span<const CleanPlane> planes) {
    Averages averages;
    const auto make = [&]() -> Image& {
      return *averages.images.emplace_back(backend_.make_image(planes.front().psf.geometry()));
    };
    const std::size_t products = joining_.products;
    std::vector<Image*> psfs(joining_.channel_weights.size());
    for (Image*& psf : psfs) {
      psf = &make();
      for (std::size_t i = 0; i < products; ++i) averages.planes.push_back({*psf, make(), make()});
    }
    for (std::size_t plane = 0; plane < planes.size(); ++plane) {
      const std::size_t channel = plane / products;
      backend_.apply(PixelOperation::add, averages.planes[average_of(plane)].residual,
                     planes[plane].residual, shares_[channel]);
      if (plane % products == 0)
        backend_.apply(PixelOperation::add, *psfs[into_[channel]], planes[plane].psf,
                       shares_[channel]);
    }
    return averages;
  }

  std::vector<float> in_channels(const std::vector<float>& of_averages) const {
    const std::size_t products = joining_.products;
    std::vector<float> flux(into_.size() * products);
    for (std::size_t plane = 0; plane < flux.size(); ++plane) {
      const std::vector<double>& row = to_channels_[plane / products];
      double sum = 0;
      for (std::size_t j = 0; j < row.size(); ++j)
        sum += row[j] * of_averages[j * products + plane % products];
      flux[plane] = static_cast<float>(sum);
    }
    return flux;
  }

  Backend& backend_;
  std::unique_ptr<Deconvolver> inner_;
  std::vector<int> into_;
  Joining joining_;             ///< Of the averages.
  std::vector<double> shares_;  ///< Of each channel in its average.
  Matrix to_channels_;
};

}  // namespace

std::unique_ptr<Deconvolver> with_averaged_channels(Backend& backend,
                                                    std::unique_ptr<Deconvolver> inner,
                                                    const Joining& joining,
                                                    std::span<const double> frequencies_hz,
                                                    int terms) {
  if (joining.averaged_into.empty()) return inner;
  return std::make_unique<AveragedChannels>(backend, std::move(inner), joining, frequencies_hz,
                                            terms);
}

}  // namespace uvsplat
