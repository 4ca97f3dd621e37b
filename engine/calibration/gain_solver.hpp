#pragma once

#include <algorithm>

#include "engine/calibration/model_match.hpp"
#include "engine/calibration/schedule.hpp"
#include "engine/core/run_context.hpp"

namespace uvsplat {

struct SolverSettings {
  double min_snr = 3;
  /// Also solve without some baselines, and see how well the gains predict those.
  bool holds_out = false;
  /// An antenna that fails keeps the gain that an earlier round gave it, and is not flagged.
  bool keeps_earlier = false;
};

/// How well some gains, times the best common factor, bring the model to the data.
struct Agreement {
  double cross = 0;
  double power = 0;

  double scale() const { return power > 0 ? cross / power : 0; }
  /// How much lower χ² is than without any model.
  double explained() const { return std::max(cross, 0.0) * scale(); }
};

/// Sums over all solutions, of which each antenna with data has one in each interval.
struct SolveFigures {
  double solved = 0;
  double without_closure = 0;
  double too_faint = 0;
  double log_snr = 0;  ///< Of those that are solved, as are the next two.
  double squared_phase = 0;
  double squared_log_amplitude = 0;

  // Of the baselines' means over their intervals, where both antennas are solved.
  double chi_squared_without_model = 0;
  double chi_squared_before = 0;
  double chi_squared_after = 0;
  double data = 0;  ///< Real numbers.
  double unknowns = 0;

  Agreement held_before;  ///< Of held-out baselines, with the present gains.
  Agreement held_after;
  double held_change = 0;
  double held_change_variance = 0;

  SolveFigures& operator+=(const SolveFigures& other);
  double faint_share() const { return too_faint / std::max(solved + too_faint, 1.0); }
  /// The geometric mean.
  double mean_snr() const { return std::exp(log_snr / std::max(solved, 1.0)); }
  /// How much the held-out baselines gain, in units of what chance would give.
  double held_out_sigma() const;
  /// Of what no gains could remove, for each degree of freedom. Only a better model lowers it.
  double closure_misfit() const;
  /// The fall of χ² for each unknown, over that misfit. Noise and the model's faults give one.
  double variance_ratio() const;
  /// The share of such a χ² that the gains remove, beyond what any fit would take.
  double share_of(double chi_squared) const;
  /// That of the residual power.
  double antenna_based_share() const { return share_of(chi_squared_before); }
};

struct Solution {
  GainGrid change;  ///< What the present gains are to be multiplied by.
  SolveFigures figures;
};

/// Solves for the gains that are left in data which have been divided by some. All that it is given
/// must outlive it.
class GainSolver {
 public:
  GainSolver(const Matches& matches, const GainAxes& axes, const GainGrid& present,
             const RunContext& context);

  Solution solve(const Solve& wanted, const SolverSettings& settings) const;
  /// Of the real part of a sample with unit weight. Weights are often right only in their ratios.
  double variance() const { return variance_; }

 private:
  class Worker;

  /// Of every `stride`th interval. `change` may be null.
  SolveFigures solve_some(const Solve& wanted, const SolverSettings& settings, std::size_t stride,
                          GainGrid* change) const;

  const Matches& matches_;
  const GainAxes& axes_;
  const GainGrid& present_;
  const RunContext& context_;
  double scale_ = 1;  ///< The data over the model.
  double variance_ = 0;
};

}  // namespace uvsplat
