#include "jobs/calibrate/round_keeper.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr double confirming_sigma = 5;
/// Beyond the share that is too faint at any interval, as a dead antenna's is.
constexpr double tolerated_faint_share = 0.03;
constexpr double min_snr_for_amplitudes = 20;
constexpr double later_sigma = 3;
/// Below this, more unknowns would predict new data worse.
constexpr double confirming_variance_ratio = 2;
/// The phases may be lost if the peak is under so many times the noise, and under that share of the
/// flux that a point brings back.
constexpr double weak_image_sigma = 30;
constexpr double lost_share = 0.4;

}  // namespace

double Candidate::merit() const {
  const SolveFigures& figures = solution.figures;
  if (figures.solved <= figures.too_faint) return 0;
  if (solve.amplitudes && figures.mean_snr() < min_snr_for_amplitudes) return 0;
  if (figures.held_before.power > 0) {
    const double gain = figures.held_after.explained() - figures.held_before.explained();
    return figures.held_out_sigma() > confirming_sigma ? gain : 0;
  }
  const double new_share = only_amplitudes_are_new ? 0.5 : 1;
  const double ratio = figures.variance_ratio() / new_share;
  const double unknowns = new_share * figures.unknowns;
  if ((ratio - 1) * std::sqrt(unknowns / 2) <= later_sigma) return 0;
  return (ratio - confirming_variance_ratio) * unknowns * figures.closure_misfit();
}

bool is_far_better(const ModelFigures& image, const ModelFigures& other) {
  return image.noise_jy < 0.75 * other.noise_jy ||
         image.dirty_peak_jy / image.noise_jy > 5 * other.dirty_peak_jy / other.noise_jy;
}

RoundKeeper::RoundKeeper(RoundSource& source, const GainAxes& axes,
                         const CalibrationOptions& options, bool keeps_flux_scale,
                         const RunContext& context)
    : source_(source),
      axes_(axes),
      options_(options),
      keeps_flux_scale_(keeps_flux_scale),
      context_(context),
      gains_(axes, 1) {}

void RoundKeeper::make_model(bool complete) {
  if (std::exchange(fresh_model_is_complete_, complete) == complete) return;
  model_ = source_.make_model(complete, context_);
  started_ = Clock::now();
  if (!model_) return;
  context_.notice(fmt::format("Model of {} in {}; dirty peak {}, noise {}",
                              format_flux(model_->flux_jy),
                              counted(model_->components, "component"),
                              format_flux(model_->dirty_peak_jy), format_flux(model_->noise_jy)));
}

void RoundKeeper::adopt_gains() {
  source_.adopt(gains_, context_);
  fresh_model_is_complete_.reset();
}

std::optional<Candidate> RoundKeeper::best_of(const GainSolver& solver,
                                              const std::vector<Solve>& choices,
                                              double min_snr) const {
  const std::vector<Solve> kept = report_.kept_rounds();
  const bool is_first = kept.empty();
  std::vector<Candidate> tried;
  tried.reserve(choices.size());
  double lowest_faint_share = 1;
  for (const Solve& solve : choices) {
    Candidate& own = tried.emplace_back(Candidate{solve});
    own.solution.figures = solver.solve(solve, {options_.min_snr, is_first, !is_first}).figures;
    own.only_amplitudes_are_new =
        solve.amplitudes && std::ranges::any_of(kept, [&](const Solve& old) {
          return covers(old, {false, solve.interval, solve.combined});
        });
    lowest_faint_share = std::min(lowest_faint_share, own.solution.figures.faint_share());
  }
  // Dropping the faint solutions keeps the samples whose noise happens to look like the model.
  std::erase_if(tried, [&](const Candidate& own) {
    return own.solution.figures.faint_share() > lowest_faint_share + tolerated_faint_share ||
           own.merit() <= 0;
  });
  if (tried.empty()) return {};
  Candidate best = std::ranges::max(tried, {}, &Candidate::merit);
  best.solution.change = solver.solve(best.solve, {min_snr, false, !is_first}).change;
  return best;
}

std::optional<Candidate> RoundKeeper::point_if_phases_seem_lost(const std::vector<Solve>& choices,
                                                                double min_snr) {
  if (!model_ || model_->dirty_peak_jy > weak_image_sigma * model_->noise_jy) return {};
  std::optional<Candidate> point =
      best_of(solver_for(source_.match_point(context_)), choices, min_snr);
  if (!point || (has_model() &&
                 model_->dirty_peak_jy > lost_share * point->solution.figures.held_after.scale()))
    return {};
  point->from_point = true;
  return point;
}

void RoundKeeper::undo(std::size_t first, std::size_t end, const GainGrid& gains) {
  for (std::size_t i = first; i < end; ++i) report_.rounds[i].kept = false;
  if (first + 1 == end) context_.notice(fmt::format("Round {} is undone", end));
  if (first + 1 < end) context_.notice(fmt::format("Rounds {} to {} are undone", first + 1, end));
  gains_ = gains;
  adopt_gains();
}

void RoundKeeper::apply(const Candidate& candidate, bool more) {
  gains_ *= candidate.solution.change;
  if (candidate.solve.amplitudes && keeps_flux_scale_) gains_.keep_flux_scale();
  if (more) adopt_gains();
  const std::chrono::duration<double> taken = Clock::now() - started_;
  report_.rounds.push_back({candidate.solve, candidate.from_point, model_,
                            candidate.solution.figures,
                            candidate.solution.figures.held_before.power > 0, true, taken.count()});
  context_.notice(
      fmt::format("Round {}, {}", report_.rounds.size(), report_.rounds.back().describe()));
}

}  // namespace uvsplat
