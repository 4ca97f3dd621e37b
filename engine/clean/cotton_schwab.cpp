#include "engine/clean/cotton_schwab.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include <fmt/core.h>

namespace uvsplat {
namespace {

// A minor cycle that reaches the final threshold leaves a true residual a little to either side of
// it. So small an excess is not worth another pass over the visibilities.
constexpr double threshold_slack = 1.01;
constexpr double noise_threshold_slack = 1.05;
constexpr int max_retries = 3;
/// Chasing a falling noise takes many cycles, and the automatic mask will be opened again anyway.
constexpr double auto_mask_slack = 1.5;
constexpr double noise_ratio_to_widen = 0.9;

}  // namespace

CottonSchwab::CottonSchwab(Backend& backend, CleanSet set, Deconvolver& deconvolver,
                           CleanSettings settings, const Image* mask,
                           const std::optional<CleanStage>& stage)
    : set_(std::move(set)),
      deconvolver_(deconvolver),
      settings_(std::move(settings)),
      is_stage_(stage.has_value()),
      mgain_(settings_.mgain) {
  validate(settings_);
  search_.emplace(backend, set_, deconvolver, settings_, mask);
  for (const CleanPlane& plane : set_.planes) best_models_.emplace_back(backend, plane.model);
  keep_as_best();
  const auto [cycles, components, confined_to, widen_above_jy] = stage.value_or(CleanStage());
  measure(cycles, components, {});
  if (confined_to) history_.back().peak_jy = search_->confine(*confined_to, widen_above_jy, {});
  diverged_ = has_diverged(history_);
}

bool CottonSchwab::step(const RunContext& context) {
  if (stop_) return false;
  if (history_.size() == 1) update_auto_mask(context);
  std::optional<CleanStop> reason = reason_to_stop();
  if (!reason) {
    run_cycle(context);
    if (diverged_ && divergences_ < max_retries) recover(context);
    update_auto_mask(context);
    reason = reason_to_stop();
  }
  if (reason) finish(*reason, context);
  return !stop_;
}

void CottonSchwab::measure(int cycle, int components, const RunContext& context) {
  CycleRecord& record = history_.emplace_back(search_->survey(context));
  record.cycle = cycle;
  record.components = components;
  current_ = history_.size() - 1;
}

void CottonSchwab::keep_as_best() {
  for (KeptImage& model : best_models_) model.keep();
  best_components_ = components_.size();
}

double CottonSchwab::final_threshold_jy() const {
  const double noise_jy = std::min(current().noise_jy, settings_.max_noise_jy);
  return std::max(search_->final_jy(), search_->final_sigma() * noise_jy);
}

/// Of the peak. The first cycles have few and bright sources to take, and can go deeper.
double CottonSchwab::share_to_leave() const {
  const int done = history_.back().cycle;
  if (done > 1 || divergences_ > 0) return 1 - mgain_;
  return std::pow(1 - mgain_, 1 + (settings_.mgain_boosting - 1) / (1 + done));
}

bool CottonSchwab::is_making_mask() const {
  return settings_.has_auto_mask() && !search_->confined() &&
         final_threshold_jy() > settings_.threshold_jy;
}

/// After a divergence the PSF is not to be trusted so far.
bool CottonSchwab::goes_on_inside_mask() const {
  return settings_.mode != MajorIterationMode::single && divergences_ == 0 && is_making_mask();
}

void CottonSchwab::run_cycle(const RunContext& context) {
  const CycleRecord before = current();
  const double cycle_threshold_jy = share_to_leave() * std::abs(before.peak_jy);
  const double final_jy = final_threshold_jy();
  const int allowed = settings_.niter - before.components;
  MinorCycleResult minor = clean_down_to(std::max(cycle_threshold_jy, final_jy),
                                         std::abs(before.peak_jy), allowed, context);
  minor_cycle_went_all_the_way_ =
      minor.stop == MinorCycleStop::threshold && final_jy >= cycle_threshold_jy;
  if (minor.stop == MinorCycleStop::threshold && goes_on_inside_mask()) {
    const MinorCycleResult more =
        clean_inside_mask(cycle_threshold_jy, allowed - minor.components, context);
    minor = {more.stop, minor.components + more.components};
  }
  met_negative_ = minor.stop == MinorCycleStop::negative;
  if (search_->confined()) ++cycles_in_mask_;
  if (residuals_are_stale_ && !(settings_.skips_final_iteration && is_last_cycle(minor)))
    update_residuals(context);

  measure(history_.back().cycle + 1, before.components + minor.components, context);
  if (!search_->confined()) {
    open_noise_jy_ = before.noise_jy;
  } else if (before.noise_jy > 0) {
    confined_noise_ratio_ *= current().noise_jy / before.noise_jy;
  }
  const bool is_best = best_cycle(history_) == current_;
  if (is_best) keep_as_best();
  // A minor cycle can go astray only because its PSF is cut off, and still have done good.
  diverged_ = has_diverged(history_) || (minor.stop == MinorCycleStop::diverged && !is_best);
  context.notice(fmt::format("Major cycle {}: {}", current().cycle, describe(current())));
}

/// A residual that the deconvolver asks for on the way does not end the cycle, so that the settings
/// mean the same for every deconvolver.
MinorCycleResult CottonSchwab::clean_down_to(double threshold_jy, double peak_jy, int allowed,
                                             const RunContext& context) {
  // While more cycles are to come, a cycle takes only the pixels that start above its threshold, as
  // in WSClean. Others that rise during it often owe that to the cut-off PSF, and can wait until
  // the visibilities have confirmed them.
  const bool only_above = threshold_jy > final_threshold_jy();
  MinorCycleResult total;
  while (true) {
    {
      const StageTimer timer(context, "minor cycles");
      MinorCycleSettings minor =
          search_->minor_settings(threshold_jy, allowed - total.components, only_above);
      minor.keeps_residuals = settings_.skips_final_iteration || goes_on_inside_mask();
      MinorCycleResult part = deconvolver_.run(set_.planes, minor, context);
      total = {part.stop, total.components + part.components};
      std::ranges::move(part.taken, std::back_inserter(components_));
    }
    residuals_are_stale_ = true;
    if (total.stop != MinorCycleStop::needs_residual) return total;
    update_residuals(context);
    const double new_peak_jy = std::abs(search_->peak_jy(context));
    if (new_peak_jy <= threshold_jy) return {MinorCycleStop::threshold, total.components};
    if (new_peak_jy >= peak_jy) return total;
    peak_jy = new_peak_jy;
  }
}

/// Sidelobes cannot draw components there, so it is safe to go deeper before the major cycle. A
/// cycle that has just reached the mask's level goes on towards the final threshold.
MinorCycleResult CottonSchwab::clean_inside_mask(double cycle_threshold_jy, int allowed,
                                                 const RunContext& context) {
  const double mask_level_jy = final_threshold_jy();
  const double peak_jy = std::abs(search_->confine(components_, {}, context));
  const bool completes_mask = minor_cycle_went_all_the_way_;
  double threshold_jy = completes_mask ? final_threshold_jy() : mask_level_jy;
  if (settings_.mode == MajorIterationMode::dual)
    threshold_jy =
        std::max(threshold_jy, completes_mask ? cycle_threshold_jy : (1 - mgain_) * peak_jy);
  MinorCycleResult result;
  if (peak_jy > threshold_jy && allowed > 0)
    result = clean_down_to(threshold_jy, peak_jy, allowed, context);
  search_->open();
  return result;
}

/// As far as can be told before the cycle's residual is made.
bool CottonSchwab::is_last_cycle(const MinorCycleResult& minor) const {
  if (minor.stop == MinorCycleStop::diverged) return false;
  return met_negative_ || current().components + minor.components >= settings_.niter ||
         history_.back().cycle + 1 == settings_.nmiter || has_used_cycles_in_mask() ||
         (minor_cycle_went_all_the_way_ && !is_making_mask());
}

bool CottonSchwab::has_used_cycles_in_mask() const {
  return settings_.has_auto_mask() && search_->confined() && settings_.auto_mask_nmiter &&
         cycles_in_mask_ >= *settings_.auto_mask_nmiter;
}

void CottonSchwab::update_residuals(const RunContext& context) {
  set_.update_residuals(context);
  residuals_are_stale_ = false;
}

/// What passes for noise may be sidelobes. So whenever it has fallen, the mask is opened to the
/// fainter sources that now stand out. If cleaning inside the mask made it fall, they were the
/// sidelobes of what lies there, and the mask is widened about the brightest of them.
void CottonSchwab::update_auto_mask(const RunContext& context) {
  if (!settings_.has_auto_mask() || diverged_ || met_negative_ || residuals_are_stale_) return;
  CycleRecord& now = history_[current_];
  if (search_->confined()) {
    if (settings_.auto_mask_nmiter || now.noise_jy * noise_threshold_slack >= open_noise_jy_)
      return;
    now.peak_jy = search_->open(context);
    minor_cycle_went_all_the_way_ = false;
  }
  const double level_jy = final_threshold_jy();
  if (level_jy <= settings_.threshold_jy) return;
  if (!minor_cycle_went_all_the_way_) open_noise_jy_ = now.noise_jy;
  const bool nearly_there =
      minor_cycle_went_all_the_way_ && std::abs(now.peak_jy) <= auto_mask_slack * level_jy;
  if (!nearly_there && !threshold_reached()) return;
  const bool widen = confined_noise_ratio_ < noise_ratio_to_widen;
  now.peak_jy =
      search_->confine(components_, widen ? std::optional(level_jy) : std::nullopt, context);
  minor_cycle_went_all_the_way_ = false;
}

/// With high sidelobes, those beyond the edge of the PSF image mislead a deep minor cycle.
/// Shallower cycles let the visibilities correct it in time.
void CottonSchwab::recover(const RunContext& context) {
  ++divergences_;
  mgain_ /= 2;
  diverged_ = false;
  met_negative_ = false;
  minor_cycle_went_all_the_way_ = false;
  context.notice(fmt::format("The residual grew; trying again with an mgain of {:g}", mgain_));
  return_to_best(context);
}

/// Computing the residual again costs no memory, and leaves the operator's prediction right.
void CottonSchwab::return_to_best(const RunContext& context) {
  if (best_cycle(history_) == current_) return;
  for (const KeptImage& model : best_models_) model.put_back();
  components_.resize(best_components_);
  update_residuals(context);
  current_ = best_cycle(history_);
  history_[current_].peak_jy = search_->survey(context).peak_jy;
  context.notice(fmt::format("Back to major cycle {}: {}", current().cycle, describe(current())));
}

bool CottonSchwab::threshold_reached() const {
  double enough_jy = final_threshold_jy();
  if (minor_cycle_went_all_the_way_)
    enough_jy *= enough_jy > settings_.threshold_jy ? noise_threshold_slack : threshold_slack;
  const bool is_final = mgain_ == 1 || (residuals_are_stale_ && !is_making_mask());
  return std::abs(current().peak_jy) <= enough_jy || (minor_cycle_went_all_the_way_ && is_final);
}

std::optional<CleanStop> CottonSchwab::reason_to_stop() const {
  if (diverged_) return CleanStop::diverged;
  if (threshold_reached()) {
    return final_threshold_jy() > settings_.threshold_jy ? CleanStop::noise_threshold
                                                         : CleanStop::threshold;
  }
  if (met_negative_) return CleanStop::negative;
  if (current().components >= settings_.niter) return CleanStop::iteration_limit;
  if (has_stalled(history_)) return CleanStop::no_progress;
  if (settings_.nmiter > 0 && history_.back().cycle >= settings_.nmiter)
    return CleanStop::major_cycle_limit;
  if (has_used_cycles_in_mask()) return CleanStop::auto_mask_limit;
  return {};
}

void CottonSchwab::finish(CleanStop reason, const RunContext& context) {
  if (reason == CleanStop::diverged || reason == CleanStop::no_progress) return_to_best(context);
  best_models_.clear();
  search_.reset();
  stop_ = reason;
  if (!is_stage_) announce_stop(context);
}

}  // namespace uvsplat
