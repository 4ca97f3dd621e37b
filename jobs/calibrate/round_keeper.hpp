#pragma once

#include <chrono>

#include "jobs/calibrate/rounds.hpp"

namespace uvsplat {

/// A solution that may become a round.
struct Candidate {
  Solve solve;
  Solution solution;
  bool from_point = false;
  bool only_amplitudes_are_new = false;

  /// How far χ² would fall in new data; zero unless that is beyond doubt.
  double merit() const;
};

/// A point makes any source look more compact and brighter, so a little of that shows nothing.
bool is_far_better(const ModelFigures& image, const ModelFigures& other);

/// The gains so far, the latest model and the record of the rounds, for any kind of schedule.
/// All that it is given must outlive it.
class RoundKeeper {
 public:
  RoundKeeper(RoundSource& source, const GainAxes& axes, const CalibrationOptions& options,
              bool keeps_flux_scale, const RunContext& context);

  const GainAxes& axes() const { return axes_; }
  const CalibrationOptions& options() const { return options_; }
  const RunContext& context() const { return context_; }
  const GainGrid& gains() const { return gains_; }
  CalibrationReport& report() { return report_; }
  /// None if the model is given.
  const std::optional<ModelFigures>& model() const { return model_; }
  bool has_model() const { return !model_ || model_->components > 0; }

  void make_model(bool complete);
  /// It holds until the next call of this, or of point_if_phases_seem_lost().
  const Matches& match_model() { return source_.match_model(context_); }
  GainSolver solver_for(const Matches& matches) const { return {matches, axes_, gains_, context_}; }

  /// The first gains are judged by held-out baselines. Later ones cannot be, since the earlier have
  /// seen those, and are judged against the closure misfit. `min_snr` flags the result.
  std::optional<Candidate> best_of(const GainSolver& solver, const std::vector<Solve>& choices,
                                   double min_snr) const;
  std::optional<Candidate> point_if_phases_seem_lost(const std::vector<Solve>& choices,
                                                     double min_snr);

  /// The data follow only if there is `more` to do with them.
  void apply(const Candidate& candidate, bool more);
  void adopt_gains();
  /// Marks the rounds in a range as undone, and gives the data other gains.
  void undo(std::size_t first, std::size_t end, const GainGrid& gains);

 private:
  using Clock = std::chrono::steady_clock;

  RoundSource& source_;
  const GainAxes& axes_;
  const CalibrationOptions& options_;
  bool keeps_flux_scale_;
  const RunContext& context_;
  GainGrid gains_;
  std::optional<ModelFigures> model_;
  std::optional<bool> fresh_model_is_complete_;  ///< Empty once the gains have changed.
  Clock::time_point started_;
  CalibrationReport report_;
};

}  // namespace uvsplat
