#include "engine/imaging/peak_search.hpp"

#include <cmath>
#include <limits>

namespace uvsplat {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
/// A weighted peak within this factor of the absolute threshold counts as having reached it.
constexpr double near_threshold = 1.5;

}  // namespace

PeakSearch::PeakSearch(Backend& backend, const CleanSet& set, Deconvolver& deconvolver,
                       const CleanSettings& settings, const Image* mask,
                       const std::vector<ScaleComponent>& components)
    : backend_(backend),
      set_(set),
      deconvolver_(deconvolver),
      settings_(settings),
      mask_(mask),
      components_(components),
      residuals_(residuals_of(set.planes)),
      joined_(backend, set.joining) {
  if (settings.local_rms_beams > 0)
    local_rms_.emplace(backend, set.planes[0].psf, settings.local_rms_beams);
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
                     .noise_jy = joined_.noise(residuals_, weight_),
                     .model_flux_jy = model_flux_jy()};
  joined_.release();
  if (finite && (weight_ || confined_ || settings_.multiscale.enabled))
    record.peak_jy = weigh_for_threshold(peak_jy(context), context);
  return record;
}

double PeakSearch::peak_jy(const RunContext& context) {
  const MinorCycleSettings minor = usual_settings();
  if (const auto peak = deconvolver_.peak_over_scales(set_.planes, minor, context)) return *peak;
  const double peak = peak_of(backend_.statistics(joined_.of(residuals_, weight_), minor.mask));
  joined_.release();
  return peak;
}

double PeakSearch::confine(bool confined, const RunContext& context) {
  confined_ = confined;
  if (local_rms_) weight_ = &local_rms_->weight(0);
  return weigh_for_threshold(peak_jy(context), context);
}

double PeakSearch::final_sigma() const {
  return settings_.auto_mask_sigma > 0 && !confined_ ? settings_.auto_mask_sigma
                                                     : settings_.auto_threshold_sigma;
}

MinorCycleSettings PeakSearch::minor_settings(double threshold_jy, int most_components,
                                              bool only_above) {
  MinorCycleSettings minor = usual_settings();
  minor.threshold_jy = threshold_jy;
  minor.max_components = most_components;
  // A wide component's centre need not be above the threshold.
  if (only_above && !settings_.multiscale.enabled) {
    backend_.mark_above(joined_.of(residuals_, weight_), threshold_jy, minor.mask, area());
    joined_.release();
    minor.mask = &area();
  }
  return minor;
}

MinorCycleSettings PeakSearch::usual_settings() {
  return {.gain = settings_.gain,
          .mask = allowed_pixels(),
          .search_weight = weight_,
          .negatives = settings_.negatives,
          .joining = set_.joining,
          .multiscale = settings_.multiscale,
          .only_at = confined_ && settings_.multiscale.enabled ? &components_ : nullptr};
}

Image& PeakSearch::area() {
  if (!area_) area_ = backend_.make_image(residuals_.front()->geometry());
  return *area_;
}

const Image* PeakSearch::allowed_pixels() {
  if (!confined_ || settings_.multiscale.enabled) return mask_;
  backend_.clear(area());
  for (const CleanPlane& plane : set_.planes)
    backend_.apply(PixelOperation::hypot, area(), plane.model);
  backend_.mark_above(area(), 0, mask_, area());
  return &area();
}

double PeakSearch::peak_of(const ImageStatistics& statistics) const {
  return settings_.negatives == Negatives::skip ? std::max(statistics.maximum, 0.0F)
                                                : statistics.peak;
}

/// A weighted peak understates the true one, so near an absolute threshold the weights are raised
/// until each pixel's limit is the higher of that threshold and its own noise threshold.
double PeakSearch::weigh_for_threshold(double peak_jy, const RunContext& context) {
  if (!local_rms_ || std::abs(peak_jy) >= near_threshold * settings_.threshold_jy) return peak_jy;
  const double sigma = final_sigma();
  weight_ = &local_rms_->weight(sigma > 0 ? settings_.threshold_jy / sigma : infinity);
  return this->peak_jy(context);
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
