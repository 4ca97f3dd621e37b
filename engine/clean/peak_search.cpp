#include "engine/clean/peak_search.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "engine/clean/auto_mask.hpp"
#include "engine/clean/beam_fit.hpp"

namespace uvsplat {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// A weighted peak within this factor of the absolute threshold counts as having reached it.
constexpr double near_threshold = 1.5;

/// The median of the magnitudes that are not zero, and their robust deviation from it. A large
/// image gives an even sample.
std::pair<double, double> median_and_scatter(const HostImage& image, const HostImage* region) {
  constexpr double sigma_over_deviation = 1.4826;
  const int step = 1 + static_cast<int>(std::sqrt((image.pixels.size() - 1) / noise_samples));
  std::vector<float> sizes;
  for (int y = 0; y < image.geometry.height; y += step) {
    for (int x = 0; x < image.geometry.width; x += step) {
      const float size = std::abs(image.at(x, y));
      if (size > 0 && (!region || region->at(x, y) != 0)) sizes.push_back(size);
    }
  }
  if (sizes.empty()) return {};
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  const float median = *middle;
  for (float& size : sizes) size = std::abs(size - median);
  std::ranges::nth_element(sizes, middle);
  return {median, sigma_over_deviation * *middle};
}

}  // namespace

PeakSearch::PeakSearch(Backend& backend, const CleanSet& set, Deconvolver& deconvolver,
                       const CleanSettings& settings, const Image* mask)
    : backend_(backend),
      set_(set),
      deconvolver_(deconvolver),
      settings_(settings),
      mask_(mask),
      residuals_(residuals_of(set.planes)),
      joined_(backend, set.joining) {
  if (settings.local_rms_beams > 0)
    local_rms_.emplace(backend, residuals_[0]->geometry(), settings.local_rms_beams * beam_pixels(),
                       settings.local_rms);
}

CycleRecord PeakSearch::survey(const RunContext& context) {
  const Image& joined = joined_.of(residuals_);
  const ImageStatistics residual = backend_.statistics(joined, mask_);
  if (local_rms_) {
    local_rms_->measure(joined);
    weight_ = &local_rms_->weight(0);
  }
  const bool finite = residual.non_finite_pixels == 0;
  CycleRecord record{.peak_jy = peak_of(residual),
                     .rms_jy = finite ? residual.rms : infinity,
                     .noise_jy = measure_noise_jy(),
                     .model_flux_jy = model_flux_jy()};
  joined_.release();
  if (finite && (weight_ || confined_ || settings_.multiscale.enabled))
    record.peak_jy = reweighted_peak_jy(context);
  return record;
}

double PeakSearch::measure_noise_jy() {
  const double stated_jy = local_rms_ ? local_rms_->stated_noise_jy() : 0;
  if (stated_jy > 0 && !set_.joining.squared) return stated_jy;
  const double noise_jy = joined_.noise(residuals_, weight_, set_.noise_region);
  if (!set_.joining.squared || !(noise_jy > 0)) return noise_jy;
  HostImage copy;
  HostImage region;
  const auto [median_jy, scatter_jy] =
      median_and_scatter(backend_.view(joined_.of(residuals_, weight_), copy),
                         set_.noise_region ? &backend_.view(*set_.noise_region, region) : nullptr);
  pedestal_ = median_jy / noise_jy;
  scatter_ = (stated_jy > 0 && settings_.local_rms.pixels ? stated_jy : scatter_jy) / noise_jy;
  return noise_jy;
}

double PeakSearch::peak_jy(const RunContext& context) {
  const MinorCycleSettings minor = default_settings();
  if (const auto peak = deconvolver_.peak_over_scales(set_.planes, minor, context)) return *peak;
  const double peak = peak_of(backend_.statistics(joined_.of(residuals_, weight_), minor.mask));
  joined_.release();
  return peak;
}

double PeakSearch::confine(std::span<const ScaleComponent> components,
                           std::optional<double> widen_above_jy, const RunContext& context) {
  const ImageGeometry& geometry = residuals_[0]->geometry();
  const auto widen = [&](std::span<const ScaleComponent> places) {
    surroundings_ = surroundings(places, widen_above_jy.value_or(0), geometry, beam_pixels());
  };
  const bool widen_now = widen_above_jy && !widened_;
  widened_ = widened_ || widen_now;
  if (settings_.multiscale.enabled) {
    confining_places_ = merged_places(components);
    if (widen_now) widen(confining_places_);
    // The smallest scale in use comes first.
    for (const PixelValue& pixel : surroundings_)
      confining_places_.push_back({pixel.x, pixel.y, confining_places_.front().scale});
  } else {
    confining_mask_ = backend_.make_image(geometry);
    const double share = 1 / std::sqrt(static_cast<double>(set_.planes.size()));
    for (const CleanPlane& plane : set_.planes)
      backend_.apply(PixelOperation::hypot, *confining_mask_, plane.model, share);
    HostImage copy;
    if (widen_now) widen(places_in(backend_.view(*confining_mask_, copy)));
    backend_.add_points(*confining_mask_, surroundings_);
    backend_.mark_above(*confining_mask_, 0, mask_, *confining_mask_);
  }
  confined_ = true;
  return reweighted_peak_jy(context);
}

double PeakSearch::open(const RunContext& context) {
  open();
  return reweighted_peak_jy(context);
}

void PeakSearch::open() {
  confining_mask_.reset();
  confined_ = false;
}

double PeakSearch::final_sigma() const {
  const double sigma = settings_.auto_mask_sigma > 0 && !confined_ ? settings_.auto_mask_sigma
                                                                   : settings_.auto_threshold_sigma;
  return sigma > 0 ? pedestal_ + sigma * scatter_ : 0;
}

double PeakSearch::final_jy() const {
  return std::max(settings_.threshold_jy, confined_ ? 0 : settings_.auto_mask_jy);
}

MinorCycleSettings PeakSearch::minor_settings(double threshold_jy, int max_components,
                                              bool only_above) {
  MinorCycleSettings minor = default_settings();
  minor.threshold_jy = threshold_jy;
  minor.max_components = max_components;
  // A wide component's centre need not be above the threshold.
  if (!only_above || settings_.multiscale.enabled) return minor;
  minor.only_above = [this, threshold_jy, mask = minor.mask]() -> const Image& {
    if (!area_) area_ = backend_.make_image(residuals_[0]->geometry());
    backend_.mark_above(joined_.of(residuals_, weight_), threshold_jy, mask, *area_);
    joined_.release();
    return *area_;
  };
  return minor;
}

MinorCycleSettings PeakSearch::default_settings() const {
  return {.gain = settings_.gain,
          .mask = confining_mask_ ? confining_mask_.get() : mask_,
          .search_weight = weight_,
          .negatives = settings_.negatives,
          .joining = set_.joining,
          .multiscale = settings_.multiscale,
          .only_at = confined_ && settings_.multiscale.enabled ? &confining_places_ : nullptr};
}

double PeakSearch::beam_pixels() {
  if (!beam_pixels_) {
    HostImage copy;
    const HostImage& psf = backend_.view(set_.planes[0].psf, copy);
    const Beam beam = fit_beam(psf, {});
    beam_pixels_ = std::sqrt(beam.major_rad * beam.minor_rad) / psf.geometry.scale_rad;
  }
  return *beam_pixels_;
}

double PeakSearch::peak_of(const ImageStatistics& statistics) const {
  return settings_.negatives == Negatives::skip ? std::max(statistics.maximum, 0.0F)
                                                : statistics.peak;
}

/// A weighted peak understates the true one, so near an absolute threshold the weights are raised
/// until each pixel's limit is the higher of that threshold and its own noise threshold.
double PeakSearch::reweighted_peak_jy(const RunContext& context) {
  if (local_rms_) weight_ = &local_rms_->weight(0);
  const double peak = peak_jy(context);
  if (!local_rms_ || std::abs(peak) >= near_threshold * final_jy()) return peak;
  const double sigma = final_sigma();
  weight_ = &local_rms_->weight(sigma > 0 ? final_jy() / sigma : infinity);
  return peak_jy(context);
}

double PeakSearch::model_flux_jy() const {
  const Joining& joining = set_.joining;
  if (!joining.psf_moments.empty()) return backend_.statistics(set_.planes[0].model).sum;
  double flux = 0;
  for (std::size_t channel = 0; channel < joining.channel_weights.size(); ++channel) {
    flux += joining.channel_weights[channel] *
            backend_.statistics(set_.planes[channel * joining.products].model).sum;
  }
  return flux;
}

}  // namespace uvsplat
