#include "engine/clean/automatic_clean.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/core.h>

#include "engine/clean/beam_fit.hpp"
#include "engine/clean/blend.hpp"
#include "engine/clean/extended_emission.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr double small_mask_share = 0.3;
/// Chasing a falling noise takes many cycles, and later stages go on from there.
constexpr double clear_slack = 1.25;
/// A trial goes down to this multiple of the noise, or where the peak is lower, takes that share.
constexpr double trial_sigma = 3;
constexpr double min_trial_mgain = 0.4;
/// It never goes below that multiple of the thermal noise, and none follows one that came so near.
constexpr double floor_slack = 1.05;
constexpr int max_refusals = 2;
constexpr double confined_sigma = 1;
/// The noise is a bright source's sidelobes if confined cleaning lowers it so far, and it is still
/// above the thermal.
constexpr double bright_source_sigma = 100;
constexpr double sidelobe_noise_ratio = 0.97;
constexpr double sidelobes_over_thermal = 1.1;
/// The surroundings are cleaned to the higher of these, for as long as the noise falls so fast.
constexpr double surroundings_sigma = 1.25;
constexpr double surroundings_thermal_sigma = 1.8;
constexpr double surroundings_noise_ratio = 0.96;
constexpr double min_noise_over_thermal = 0.9;
/// The widest scales rest on a few short baselines, and would make the flux uncertain.
constexpr double cautious_scale_bias = 0.8;

/// A few samples can show a large effect, and many a small one. Once they have plainly shown faint
/// emission, any gain is taken for more of it.
bool is_confirmed(const Confirmation& held_out, double best_earlier_sigma) {
  constexpr double plain_sigma = 5;
  // The others then have so little left to gain that the model has been fitting their errors.
  constexpr double overfitted_share = 3;
  if (held_out.share > overfitted_share) return false;
  if (best_earlier_sigma > plain_sigma) return held_out.share > 0;
  return (held_out.sigma > 1 && held_out.share > 0.5) ||
         (held_out.sigma > 2 && held_out.share > 0.05);
}

/// How many images of independent noise go into the one in which peaks are sought.
int rows_of(const Joining& joining) {
  std::size_t rows = joining.psf_moments.size() / 2 + 1;
  if (joining.squared) {
    rows = joining.averaged_into.empty() ? joining.channel_weights.size()
                                         : joining.averaged_into.back() + 1;
  }
  return static_cast<int>(joining.searched_products().size() * rows);
}

/// What so many sigma in one image become in the root of the sum of the squares of several.
double joined_sigma(double sigma, int images) {
  return 1 + (sigma - 1) / std::sqrt(images);
}

}  // namespace

double clear_peak_sigma(const ImageGeometry& geometry, int images) {
  constexpr double min_sigma = 5;
  const double sigma =
      std::max(min_sigma, std::sqrt(2 * std::log(static_cast<double>(geometry.pixels()))));
  return joined_sigma(sigma, images);
}

std::vector<ScaleComponent> model_points(Backend& backend, std::span<const CleanPlane> planes,
                                         float factor) {
  std::map<std::size_t, std::vector<float>> flux_at;
  for (std::size_t plane = 0; plane < planes.size(); ++plane) {
    HostImage copy;
    const HostImage& model = backend.view(planes[plane].model, copy);
    for (std::size_t i = 0; i < model.pixels.size(); ++i) {
      if (model.pixels[i] != 0)
        flux_at.try_emplace(i, planes.size()).first->second[plane] = factor * model.pixels[i];
    }
  }
  std::vector<ScaleComponent> points;
  points.reserve(flux_at.size());
  const int width = planes.front().model.geometry().width;
  for (auto& [i, flux] : flux_at)
    points.push_back(
        {static_cast<int>(i % width), static_cast<int>(i / width), 0, std::move(flux)});
  return points;
}

AutomaticClean::AutomaticClean(Backend& backend, CleanSet set, Deconvolver& deconvolver,
                               CleanSettings settings, const Image* mask, HeldOutSamples* held_out,
                               bool may_use_scales)
    : backend_(backend),
      set_(std::move(set)),
      deconvolver_(deconvolver),
      settings_(std::move(settings)),
      mask_(mask),
      held_out_(held_out),
      // A wide component would reach beyond a mask.
      may_use_scales_(may_use_scales && mask == nullptr) {
  settings_.threshold_jy = settings_.auto_threshold_sigma = settings_.auto_mask_sigma = 0;
  settings_.auto_mask_jy = 0;
  settings_.skips_final_iteration = false;
  validate(settings_);
  if (FreeOffset::is_needed(backend, set_, settings_.multiscale.beam_pixels)) {
    set_ = offset_.emplace(backend, set_, held_out).set();
    if (held_out) held_out_ = &*offset_;
  }
  const Image& residual = set_.planes.front().residual;
  if (mask && static_cast<double>(backend.statistics(residual, mask).pixels) <
                  small_mask_share * static_cast<double>(residual.geometry().pixels()))
    stage_ = Stage::masked;
  history_.push_back(survey({}));
}

bool AutomaticClean::step(const RunContext& context) {
  if (stop_) return false;
  for (const int cycle = history_.back().cycle; !stop_ && history_.back().cycle == cycle;) {
    if (stage_ == Stage::masked) {
      clean_in_mask(context);
    } else if (stage_ == Stage::clear_peaks) {
      take_clear_peaks(context);
    } else if (stage_ == Stage::trials) {
      try_deeper(context);
    } else if (stage_ == Stage::confined) {
      clean_confined(context);
    } else {
      clean_surroundings(context);
    }
  }
  if (!stop_) return true;
  driver_.reset();
  validation_.reset();
  if (offset_) {
    context.notice(
        fmt::format("Baselines too short to resolve the image see {} beyond the model. That is "
                    "left out of the residual and the restored image.",
                    format_flux(offset_->flux_jy())));
  }
  announce_stop(context);
  return false;
}

CycleRecord AutomaticClean::survey(const RunContext& context) {
  CleanSettings points = settings_;
  points.multiscale.enabled = false;
  return PeakSearch(backend_, set_, deconvolver_, points, mask_).survey(context);
}

std::optional<CleanStop> AutomaticClean::limit_reached() const {
  if (current().components >= settings_.niter) return CleanStop::iteration_limit;
  if (settings_.nmiter > 0 && history_.back().cycle >= settings_.nmiter)
    return CleanStop::major_cycle_limit;
  return {};
}

double AutomaticClean::clear_sigma() const {
  return clear_peak_sigma(set_.planes[0].model.geometry(), rows_of(set_.joining));
}

/// It is rounded, so that the way in which the samples are parted seldom changes the image.
void AutomaticClean::measure_thermal_noise(const RunContext& context) {
  constexpr double steps_an_octave = 4;
  if (const auto share = set_.thermal_share ? set_.thermal_share(context) : std::nullopt)
    thermal_jy_ = std::exp2(std::round(steps_an_octave * std::log2(*share)) / steps_an_octave) *
                  current().noise_jy;
}

CleanStop AutomaticClean::success() const {
  const bool is_above = thermal_jy_ && current().noise_jy > near_thermal * *thermal_jy_;
  return is_above ? CleanStop::not_confirmed : CleanStop::noise_threshold;
}

void AutomaticClean::begin_stage(Stage next) {
  leave_driver();
  validation_.reset();
  stage_ = next;
}

void AutomaticClean::leave_driver() {
  driver_.reset();
  driver_records_ = history_.size() - 1;
  driver_components_ = components_.size();
  settings_.mgain = std::ldexp(settings_.mgain, driver_divergences_ - divergences_);
  driver_divergences_ = divergences_;
}

bool AutomaticClean::step_driver(const RunContext& context) {
  const bool goes_on = driver_->step(context);
  const std::vector<CycleRecord>& records = driver_->history();
  history_.resize(driver_records_ + 1);
  history_.insert(history_.end(), records.begin() + 1, records.end());
  if (const std::size_t own = &driver_->current() - records.data(); own > 0)
    current_ = driver_records_ + own;
  components_.resize(driver_components_);
  std::ranges::copy(driver_->components(), std::back_inserter(components_));
  divergences_ = driver_divergences_ + driver_->divergences();
  if (const auto stop = driver_->stop();
      stop > CleanStop::not_confirmed && stop != CleanStop::no_progress)
    stop_ = stop;
  return goes_on;
}

/// Of the first product over the whole band.
bool AutomaticClean::turn_to_scales(const RunContext& context) {
  if (!may_use_scales_ || settings_.multiscale.enabled) return false;
  const StageTimer timer(context, "minor cycles");
  const Joining& joining = set_.joining;
  const auto mean_of = [&](auto image_of, HostImage& sum) -> const HostImage& {
    if (joining.channel_weights.size() == 1) return backend_.view(image_of(set_.planes[0]), sum);
    sum = HostImage(set_.planes[0].model.geometry());
    for (std::size_t i = 0; i < joining.channel_weights.size(); ++i) {
      HostImage copy;
      blend(sum, backend_.view(image_of(set_.planes[i * joining.products]), copy), 1,
            joining.channel_weights[i]);
    }
    return sum;
  };
  std::array<HostImage, 2> copies;
  const HostImage& psf = mean_of([](auto& plane) -> auto& { return plane.psf; }, copies[0]);
  const HostImage& residual =
      mean_of([](auto& plane) -> auto& { return plane.residual; }, copies[1]);
  const Beam beam = fit_beam(psf, {});
  const double beam_pixels = std::sqrt(beam.major_rad * beam.minor_rad) / psf.geometry.scale_rad;
  const double noise_jy = current().noise_jy / std::sqrt(rows_of(joining));
  if (!has_extended_emission(residual, psf, beam_pixels, noise_jy)) return false;
  context.notice("The emission is extended, so the components take several sizes");
  settings_.multiscale.enabled = true;
  settings_.multiscale.bias = cautious_scale_bias;
  settings_.multiscale.shape = ScaleShape::gaussian;  // A source list can name no other.
  components_ = model_points(backend_, set_.planes);
  leave_driver();
  return true;
}

void AutomaticClean::clean_in_mask(const RunContext& context) {
  if (!driver_) {
    measure_thermal_noise(context);
    CleanSettings settings = settings_;
    settings.auto_threshold_sigma = trial_sigma;
    settings.max_noise_jy = thermal_jy_.value_or(settings.max_noise_jy);
    driver_.emplace(backend_, set_, deconvolver_, settings, mask_, so_far());
  }
  if (!step_driver(context)) stop_ = driver_->stop();
}

void AutomaticClean::take_clear_peaks(const RunContext& context) {
  turn_to_scales(context);
  if (!driver_) {
    CleanSettings settings = settings_;
    // The thresholds of squared channels already count from their pedestal.
    settings.auto_threshold_sigma =
        set_.joining.squared ? clear_peak_sigma(set_.planes[0].model.geometry(), 1) : clear_sigma();
    driver_.emplace(backend_, set_, deconvolver_, settings, mask_, so_far());
  }
  const bool goes_on = step_driver(context);
  const double enough_jy = clear_slack * clear_sigma() * current().noise_jy;
  if (stop_ || (goes_on && std::abs(current().peak_jy) > enough_jy)) return;
  if (turn_to_scales(context)) return;
  begin_stage(held_out_ && current().rms_jy > 0 ? Stage::trials : Stage::confined);
}

void AutomaticClean::try_deeper(const RunContext& context) {
  stop_ = limit_reached();
  if (stop_) return;
  const double sigma = joined_sigma(trial_sigma, rows_of(set_.joining));
  if (!validation_) measure_thermal_noise(context);
  const double floor_jy = sigma * std::min(thermal_jy_.value_or(0), current().noise_jy);
  if (std::abs(current().peak_jy) <= floor_slack * floor_jy) return begin_stage(Stage::confined);
  if (!validation_) {
    context.notice("Trying fainter peaks, against held-out samples");
    if (!validation_.emplace(backend_, set_, *held_out_, context).is_possible())
      return begin_stage(Stage::confined);
  }
  turn_to_scales(context);
  const CycleRecord before = survey(context);
  const double mgain = 1 - sigma * before.noise_jy / std::abs(before.peak_jy);
  CleanSettings settings = settings_;
  settings.mgain = std::min(std::max(mgain, min_trial_mgain), settings_.mgain) / (1 + refusals_);
  settings.mgain_boosting = 1;
  settings.threshold_jy = floor_jy;
  settings.nmiter = history_.back().cycle + 1;
  if (points_only_) settings.multiscale.scales = {0};
  CottonSchwab trial(backend_, validation_->begin_trial(), deconvolver_, settings, mask_, so_far());
  trial.run(context);
  const Confirmation held_out = validation_->end_trial();
  CycleRecord after = survey(context);
  after.cycle = settings.nmiter;
  after.components = trial.current().components;
  const bool confirmed = is_confirmed(held_out, best_confirmation_sigma_);
  context.notice(
      fmt::format("Held-out samples gain {:.0f} % as much as the rest ({:.1f} sigma), so "
                  "that cycle is {}",
                  100 * held_out.share, held_out.sigma, confirmed ? "kept" : "undone"));
  history_.push_back(after);
  if (confirmed) {
    validation_->keep();
    current_ = history_.size() - 1;
    std::ranges::copy(trial.components(), std::back_inserter(components_));
    best_confirmation_sigma_ = std::max(best_confirmation_sigma_, held_out.sigma);
    if (trial.stop() == CleanStop::negative) stop_ = trial.stop();
    if ((1 - settings.mgain) * std::abs(before.peak_jy) <= floor_slack * floor_jy)
      begin_stage(Stage::confined);
    return;
  }
  validation_->undo();
  const bool took_scales = std::ranges::any_of(
      trial.components(), [](const ScaleComponent& part) { return part.scale > 0; });
  if (took_scales && !std::exchange(points_only_, true)) return;
  if (best_confirmation_sigma_ < 0 || ++refusals_ == max_refusals) begin_stage(Stage::confined);
}

void AutomaticClean::start_confined(CleanSettings settings, std::optional<double> widen_above_jy) {
  const std::vector<ScaleComponent> places = components_;
  CleanStage stage = so_far();
  stage.confined_to = &places;
  stage.widen_above_jy = widen_above_jy;
  driver_.emplace(backend_, set_, deconvolver_, std::move(settings), mask_, stage);
}

void AutomaticClean::clean_confined(const RunContext& context) {
  CleanSettings settings = settings_;
  settings.threshold_jy = confined_sigma * current().noise_jy;
  if (settings.mgain >= CleanSettings().mgain) settings.mgain = 1;
  if (!driver_) start_confined(settings, {});
  if (step_driver(context) || stop_ > CleanStop::not_confirmed) {
    if (stop_ == CleanStop::diverged) stop_ = success();  // The earlier stages' model stands.
    return;
  }
  const double noise_jy = current().noise_jy;
  const bool may_be_sidelobes =
      std::abs(history_.front().peak_jy) > bright_source_sigma * noise_jy &&
      noise_jy < sidelobe_noise_ratio * driver_->history().front().noise_jy;
  begin_stage(Stage::surroundings);
  if (may_be_sidelobes) measure_thermal_noise(context);
  if (!may_be_sidelobes || noise_jy < sidelobes_over_thermal * thermal_jy_.value_or(0))
    stop_ = success();
}

void AutomaticClean::clean_surroundings(const RunContext& context) {
  const double noise_jy = current().noise_jy;
  CleanSettings settings = settings_;
  settings.threshold_jy = std::max(surroundings_sigma * noise_jy,
                                   surroundings_thermal_sigma * thermal_jy_.value_or(noise_jy));
  start_confined(settings, clear_sigma() * noise_jy);
  step_driver(context);
  leave_driver();
  const bool has_more = current().noise_jy < surroundings_noise_ratio * noise_jy &&
                        current().noise_jy > min_noise_over_thermal * thermal_jy_.value_or(0);
  if (stop_ == CleanStop::diverged || (!stop_ && !has_more)) stop_ = success();
}

}  // namespace uvsplat
