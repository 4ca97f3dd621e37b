#include "jobs/calibrate/automatic_schedule.hpp"

#include <algorithm>

namespace uvsplat {
namespace {

/// A model makes progress if it lowers the closure misfit or the noise by this factor.
constexpr double progress_ratio = 0.97;
/// With few antennas, free amplitudes can shrink the data onto almost any model.
constexpr double collapsed_share = 0.6;
constexpr int max_stalls = 2;
constexpr int max_refinements = 30;
constexpr float over_relaxation = 1.6F;
constexpr double settled_variance_ratio = 0.02;
constexpr int min_steps_for_amplitudes = 10;

/// What `auto` allows itself, once the stage before has nothing more to give.
enum class Freedom { phases, constant_amplitudes, slow_amplitudes, anything };

class ScheduleSearch {
 public:
  explicit ScheduleSearch(RoundKeeper& keeper) : keeper_(keeper) {}

  void run() {
    std::vector<Solve> confirmed = find_phases();
    bool is_settled = confirmed.empty();
    for (const Freedom freedom : {Freedom::constant_amplitudes, Freedom::slow_amplitudes,
                                  Freedom::anything, Freedom::anything}) {
      const std::optional<Candidate> more = best_against_model(freedom);
      const auto [gains, model, rounds] =
          std::tuple(keeper_.gains(), keeper_.model(), keeper_.report().rounds.size());
      if (more) {
        keeper_.apply(*more, true);
        std::erase_if(confirmed, [&](const Solve& old) { return covers(more->solve, old); });
        if (std::ranges::none_of(confirmed,
                                 [&](const Solve& old) { return covers(old, more->solve); }))
          confirmed.push_back(more->solve);
      }
      if (!more && is_settled) continue;
      refine(confirmed, true);
      keeper_.make_model(true);
      is_settled = true;
      if (model && keeper_.model()->dirty_peak_jy < collapsed_share * model->dirty_peak_jy) {
        keeper_.undo(rounds, keeper_.report().rounds.size(), gains);
        break;
      }
    }
    if (keeper_.report().kept_rounds().empty())
      keeper_.context().notice(
          "Held-out baselines confirm no gains: the data are too faint, or need none. They are "
          "left alone.");
  }

 private:
  std::vector<Solve> choices(Freedom freedom) const {
    const bool has_windows = keeper_.axes().windows.size() > 1;
    std::vector<Combination> combinations{{has_windows, true}};
    // Windows or hands that are far apart must show before they are averaged.
    if (freedom != Freedom::slow_amplitudes) combinations.push_back({});
    if (freedom == Freedom::anything && has_windows)
      combinations.insert(combinations.end(), {{true, false}, {false, true}});
    if (keeper_.options().combined) combinations = {*keeper_.options().combined};
    std::vector<Solve> all;
    for (const SolutionInterval& interval : interval_ladder(keeper_.axes())) {
      const bool is_slow =
          interval.kind > SolutionInterval::Kind::time ||
          interval.seconds > min_steps_for_amplitudes * keeper_.axes().integration_s;
      for (const Combination combined : combinations) {
        if (freedom == Freedom::anything && combined.windows != combined.hands && has_windows &&
            !is_slow && !keeper_.options().combined)
          continue;
        if (freedom == Freedom::phases || freedom == Freedom::anything)
          all.push_back({false, interval, combined});
        if (freedom == Freedom::anything || (freedom == Freedom::slow_amplitudes && is_slow) ||
            (freedom == Freedom::constant_amplitudes &&
             interval.kind == SolutionInterval::Kind::all))
          all.push_back({true, interval, combined});
      }
    }
    return all;
  }

  /// Solves again for what has been confirmed, against ever better models. That frees no more
  /// unknowns, so the closure misfit can judge it. Ends on the gains where that was lowest.
  void refine(const std::vector<Solve>& confirmed, bool complete, bool follows_point = false) {
    if (!keeper_.model()) return;
    GainGrid best = keeper_.gains();
    std::size_t best_rounds = keeper_.report().rounds.size();
    double lowest_misfit = INFINITY;
    double lowest_noise_jy = INFINITY;
    for (int turn = 0, stalls = 0; turn < max_refinements && stalls < max_stalls; ++turn) {
      keeper_.make_model(complete);
      if (!keeper_.has_model()) break;
      const Matches& matches = keeper_.match_model();
      double misfit = 0;
      bool has_moved = false;
      for (const Solve& solve : confirmed) {
        Candidate again{solve,
                        keeper_.solver_for(matches).solve(
                            solve, {keeper_.options().min_snr, false, turn > 0 || !follows_point})};
        misfit = again.solution.figures.closure_misfit();
        has_moved |= again.solution.figures.variance_ratio() >
                     (keeper_.axes().is_well_filled() ? 1 : settled_variance_ratio);
        // A model takes up most of the errors, so slow progress gets longer steps.
        if (turn > 0 && stalls == 0) again.solution.change.raise_to(over_relaxation);
        keeper_.apply(again, false);
      }
      keeper_.adopt_gains();
      const bool progress = misfit < progress_ratio * lowest_misfit ||
                            keeper_.model()->noise_jy < progress_ratio * lowest_noise_jy;
      stalls = progress ? 0 : stalls + 1;
      lowest_noise_jy = std::min(lowest_noise_jy, keeper_.model()->noise_jy);
      if (misfit < lowest_misfit)
        std::tie(lowest_misfit, best, best_rounds) =
            std::tuple(misfit, keeper_.gains(), keeper_.report().rounds.size());
      if (!has_moved) break;
    }
    if (best_rounds < keeper_.report().rounds.size())
      keeper_.undo(best_rounds, keeper_.report().rounds.size(), best);
  }

  std::optional<Candidate> best_against_model(Freedom freedom) {
    if (!keeper_.has_model()) return {};
    return keeper_.best_of(keeper_.solver_for(keeper_.match_model()), choices(freedom),
                           keeper_.options().min_snr);
  }

  /// Returns what it has confirmed, if anything. The model is then a complete one.
  std::vector<Solve> settle_phases(const std::optional<Candidate>& first) {
    if (first) {
      keeper_.apply(*first, true);
      refine({first->solve}, false, first->from_point);
    }
    keeper_.make_model(true);
    return first ? std::vector{first->solve} : std::vector<Solve>();
  }

  /// Where the phases seem lost, it tries both a point and the image's own model.
  std::vector<Solve> find_phases() {
    keeper_.make_model(false);
    // A point is a poor model, so the round after it decides which solutions are too faint.
    const std::optional<Candidate> point =
        keeper_.point_if_phases_seem_lost(choices(Freedom::phases), 0);
    const std::optional<Candidate> own = best_against_model(Freedom::phases);
    if (!point) return settle_phases(own);
    const ModelFigures untouched = *keeper_.model();
    std::vector<Solve> own_solves = settle_phases(own);
    const auto [own_gains, own_model, own_rounds] =
        std::tuple(keeper_.gains(), *keeper_.model(), keeper_.report().rounds);
    keeper_.undo(0, own_rounds.size(), {keeper_.axes(), 1});
    std::vector<Solve> point_solves = settle_phases(point);
    // If both find the lost phases, the point's image is the one that is centred.
    const bool were_lost = own_model.dirty_peak_jy > 2 * untouched.dirty_peak_jy;
    if (were_lost ? !is_far_better(own_model, *keeper_.model())
                  : is_far_better(*keeper_.model(), own_model))
      return point_solves;
    // In raw data, errors of amplitude can hide what the phases have gained.
    if (const auto amplitudes = best_against_model(Freedom::constant_amplitudes)) {
      keeper_.apply(*amplitudes, true);
      keeper_.make_model(true);
      point_solves.push_back(amplitudes->solve);
      if (keeper_.model()->noise_jy < own_model.noise_jy / 2) return point_solves;
    }
    keeper_.undo(own_rounds.size(), keeper_.report().rounds.size(), own_gains);
    std::ranges::copy(own_rounds, keeper_.report().rounds.begin());
    keeper_.make_model(true);
    return own_solves;
  }

  RoundKeeper& keeper_;
};

}  // namespace

void find_schedule(RoundKeeper& keeper) {
  ScheduleSearch(keeper).run();
}

}  // namespace uvsplat
