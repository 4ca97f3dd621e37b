#include "engine/imaging/cotton_schwab.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include <fmt/core.h>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

// A minor cycle that reaches the final threshold leaves a true residual a little to either side of
// it. So small an excess is not worth another pass over the visibilities.
constexpr double threshold_slack = 1.01;
constexpr double noise_threshold_slack = 1.05;
constexpr int most_retries = 3;

std::string summary(const CycleRecord& record) {
  if (!std::isfinite(record.rms_jy)) {
    return fmt::format("{} components, residual not finite", record.components);
  }
  return fmt::format("{} components, model {}, residual peak {}, rms {}", record.components,
                     format_flux(record.model_flux_jy), format_flux(record.peak_jy),
                     format_flux(record.rms_jy));
}

}  // namespace

CottonSchwab::CottonSchwab(Backend& backend, MeasurementOperator& measurement,
                           Deconvolver& deconvolver, const CleanPlane& plane,
                           const CleanSettings& settings, const Image* mask)
    : backend_(backend),
      measurement_(measurement),
      deconvolver_(deconvolver),
      plane_(plane),
      settings_(settings),
      mask_(mask),
      mgain_(settings.mgain) {
  validate(settings);
  best_model_ = backend.make_image(plane.model.geometry());
  backend.copy(plane.model, *best_model_);
  history_.push_back(measure(0, 0));
  diverged_ = has_diverged(history_);
}

bool CottonSchwab::step(const RunContext& context) {
  if (stop_) return false;
  std::optional<CleanStop> reason = reason_to_stop();
  if (!reason) {
    run_cycle(context);
    if (diverged_ && retries_ < most_retries) recover(context);
    reason = reason_to_stop();
  }
  if (reason) finish(*reason, context);
  return !stop_;
}

CleanStop CottonSchwab::run(const RunContext& context) {
  while (step(context)) context.check_stop();
  return *stop_;
}

CycleRecord CottonSchwab::measure(int cycle, int components) const {
  const ImageStatistics residual = backend_.statistics(plane_.residual, mask_);
  const bool finite = residual.non_finite_pixels == 0;
  return {.cycle = cycle,
          .components = components,
          .peak_jy = residual.peak,
          .rms_jy = finite ? residual.rms : std::numeric_limits<double>::infinity(),
          .noise_jy = backend_.robust_noise(plane_.residual),
          .model_flux_jy = backend_.statistics(plane_.model).sum};
}

double CottonSchwab::final_threshold_jy() const {
  const double noise_jy = std::min(current().noise_jy, settings_.most_noise_jy);
  return std::max(settings_.threshold_jy, settings_.auto_threshold_sigma * noise_jy);
}

void CottonSchwab::run_cycle(const RunContext& context) {
  const CycleRecord before = current();
  const double cycle_threshold_jy = (1 - mgain_) * std::abs(before.peak_jy);
  const double final_jy = final_threshold_jy();
  const MinorCycleResult minor = clean_down_to(std::max(cycle_threshold_jy, final_jy), context);
  minor_cycle_went_all_the_way_ =
      minor.stop == MinorCycleStop::threshold && final_jy >= cycle_threshold_jy;

  history_.push_back(measure(history_.back().cycle + 1, before.components + minor.components));
  current_ = history_.size() - 1;
  const bool is_best = best_cycle(history_) == current_;
  if (is_best) backend_.copy(plane_.model, *best_model_);
  // A minor cycle can go astray only because its PSF is cut off, and still have done good.
  diverged_ = has_diverged(history_) || (minor.stop == MinorCycleStop::diverged && !is_best);
  context.notice(fmt::format("Major cycle {}: {}", current().cycle, summary(current())));
}

/// A residual that the deconvolver asks for on the way does not end the cycle, so that the settings
/// mean the same for every deconvolver.
MinorCycleResult CottonSchwab::clean_down_to(double threshold_jy, const RunContext& context) {
  const int allowed = settings_.niter - current().components;
  double peak_jy = std::abs(current().peak_jy);
  MinorCycleResult total;
  while (true) {
    {
      const StageTimer timer(context, "minor cycles");
      const MinorCycleResult part = deconvolver_.run(
          {&plane_, 1},
          {settings_.gain, threshold_jy, allowed - total.components, search_area(threshold_jy)},
          context);
      total = {part.stop, total.components + part.components};
    }
    run_major_cycle(context);
    if (total.stop != MinorCycleStop::needs_residual) return total;
    const double new_peak_jy = std::abs(backend_.statistics(plane_.residual, mask_).peak);
    if (new_peak_jy <= threshold_jy) return {MinorCycleStop::threshold, total.components};
    if (new_peak_jy >= peak_jy) return total;
    peak_jy = new_peak_jy;
  }
}

/// While more cycles are to come, a cycle takes only the pixels that start above its threshold, as
/// in WSClean. Others that rise during it often owe that to the cut-off PSF, and can wait until the
/// visibilities have confirmed them.
const Image* CottonSchwab::search_area(double threshold_jy) {
  if (threshold_jy <= final_threshold_jy()) return mask_;
  if (!search_area_) search_area_ = backend_.make_image(plane_.residual.geometry());
  backend_.mark_above(plane_.residual, threshold_jy, mask_, *search_area_);
  return search_area_.get();
}

void CottonSchwab::run_major_cycle(const RunContext& context) {
  measurement_.forward(plane_.model, context);
  measurement_.adjoint(Visibilities::residual, plane_.residual, context);
}

/// With high sidelobes, those beyond the edge of the PSF image mislead a deep minor cycle.
/// Shallower cycles let the visibilities correct it in time.
void CottonSchwab::recover(const RunContext& context) {
  ++retries_;
  mgain_ /= 2;
  diverged_ = false;
  minor_cycle_went_all_the_way_ = false;
  context.notice(fmt::format("The residual grew; trying again with an mgain of {:g}", mgain_));
  return_to_best(context);
}

/// Computing the residual again costs no memory, and leaves the operator's prediction right.
void CottonSchwab::return_to_best(const RunContext& context) {
  if (best_cycle(history_) == current_) return;
  backend_.copy(*best_model_, plane_.model);
  run_major_cycle(context);
  current_ = best_cycle(history_);
  context.notice(fmt::format("Back to major cycle {}: {}", current().cycle, summary(current())));
}

std::optional<CleanStop> CottonSchwab::reason_to_stop() const {
  if (diverged_) return CleanStop::diverged;

  const bool by_noise = final_threshold_jy() > settings_.threshold_jy;
  double enough_jy = final_threshold_jy();
  if (minor_cycle_went_all_the_way_)
    enough_jy *= by_noise ? noise_threshold_slack : threshold_slack;
  if (std::abs(current().peak_jy) <= enough_jy || (minor_cycle_went_all_the_way_ && mgain_ == 1)) {
    return by_noise ? CleanStop::noise_threshold : CleanStop::threshold;
  }

  if (current().components >= settings_.niter) return CleanStop::iteration_limit;
  if (has_stalled(history_)) return CleanStop::no_progress;
  if (settings_.nmiter > 0 && history_.back().cycle >= settings_.nmiter)
    return CleanStop::major_cycle_limit;
  return {};
}

void CottonSchwab::finish(CleanStop reason, const RunContext& context) {
  if (reason == CleanStop::diverged || reason == CleanStop::no_progress) return_to_best(context);
  best_model_.reset();
  search_area_.reset();
  stop_ = reason;
  const std::string message = fmt::format("Cleaning stopped. {}", describe(reason));
  if (reason == CleanStop::diverged) {
    context.warning(message);
  } else {
    context.notice(message);
  }
}

}  // namespace uvsplat
