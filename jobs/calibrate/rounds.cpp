#include "jobs/calibrate/rounds.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "jobs/calibrate/automatic_schedule.hpp"

namespace uvsplat {
namespace {

std::optional<int> find_antenna(const GainAxes& axes, const std::string& wanted) {
  if (wanted.empty()) return {};
  std::vector<std::string> names(axes.antennas.size());
  std::ranges::transform(axes.antennas, names.begin(), &Station::name);
  auto found = std::ranges::find(names, wanted);
  if (found == names.end()) found = std::ranges::find(names, lower_case(wanted), lower_case);
  if (found != names.end()) return static_cast<int>(found - names.begin());
  const double number = parse_number(wanted).value_or(-1);
  const std::vector<int>& numbered = axes.antenna_of.front();
  if (number >= 0 && number == std::floor(number) && number < static_cast<double>(numbered.size()))
    return numbered[static_cast<std::size_t>(number)];
  throw UsageError(printable(
      fmt::format("--refant {} is no antenna of the data; give a number from 0, or one of {}",
                  wanted, fmt::join(names, ", "))));
}

void start_from_point_if_better(RoundKeeper& keeper, const Solve& solve, bool complete) {
  const auto point = keeper.point_if_phases_seem_lost({{false, solve.interval, solve.combined}},
                                                      keeper.options().min_snr);
  if (!point) return;
  const ModelFigures before = *keeper.model();
  keeper.apply(*point, true);
  keeper.make_model(complete);
  if (is_far_better(*keeper.model(), before)) return;
  keeper.undo(0, 1, {keeper.axes(), 1});
  keeper.make_model(complete);
}

/// What is left after many faint solutions is noise that happens to look like the model.
void check_solved(const Candidate& candidate, const RunContext& context) {
  constexpr double refused_faint_share = 0.6;
  constexpr double biasing_faint_share = 0.1;
  const SolveFigures& figures = candidate.solution.figures;
  const std::string round = format_schedule({&candidate.solve, 1});
  if (figures.solved + figures.too_faint == 0) {
    throw InputError(fmt::format(
        "the round {} has no antenna with closure, which takes {} with baselines between them; "
        "widen --solve-minuv-l and --solve-maxuv-l, or use a longer interval",
        round, candidate.solve.amplitudes ? 4 : 3));
  }
  const std::string message = fmt::format(
      "{:.0f} % of the solutions of the round {} are too faint, and the data that are left would "
      "make the source too bright; use a longer interval, --combine windows,hands or --selfcal "
      "auto",
      100 * figures.faint_share(), round);
  if (figures.faint_share() > refused_faint_share) throw InputError(message);
  if (figures.faint_share() > biasing_faint_share) context.warning(message);
}

void follow_schedule(RoundKeeper& keeper) {
  for (const Solve& listed : keeper.options().schedule) {
    const Solve solve{listed.amplitudes, listed.interval,
                      keeper.options().combined.value_or(Combination())};
    const bool is_first = keeper.report().rounds.empty();
    // A quick model does for a first round, whose faults the next will mend.
    const bool complete = solve.amplitudes || !is_first || keeper.options().schedule.size() == 1;
    keeper.make_model(complete);
    if (is_first) start_from_point_if_better(keeper, solve, complete);
    if (!keeper.has_model()) {
      return keeper.context().warning(
          "the image has no source to calibrate on, so the schedule ends here; --selfcal auto "
          "tries other intervals");
    }
    const GainSolver solver = keeper.solver_for(keeper.match_model());
    const Candidate candidate{solve, solver.solve(solve, {keeper.options().min_snr})};
    check_solved(candidate, keeper.context());
    keeper.apply(candidate, &listed != &keeper.options().schedule.back());
  }
}

}  // namespace

Calibration run_rounds(RoundSource& source, const GainAxes& axes, const CalibrationOptions& options,
                       bool keeps_flux_scale, const RunContext& context) {
  const std::optional<int> named = find_antenna(axes, options.reference);
  RoundKeeper keeper(source, axes, options, keeps_flux_scale, context);
  options.automatic ? find_schedule(keeper) : follow_schedule(keeper);
  Calibration solved{axes, keeper.gains(), keeper.report()};
  const int reference = named.value_or(solved.gains.best_reference());
  solved.gains.refer_phases_to(reference);
  solved.report.reference_antenna = axes.antennas[reference].name;
  return solved;
}

}  // namespace uvsplat
