#include "jobs/calibrate/calibration_report.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/core/units.hpp"

namespace uvsplat {

double RoundReport::phase_rms_deg() const {
  return std::sqrt(figures.squared_phase / std::max(figures.solved, 1.0)) / degree_rad;
}

double RoundReport::amplitude_rms() const {
  return std::sqrt(figures.squared_log_amplitude / std::max(figures.solved, 1.0));
}

std::string RoundReport::describe() const {
  std::string text = format_schedule({&solve, 1});
  if (solve.combined != Combination())
    text += fmt::format(" ({} combined)", format_combination(solve.combined));
  if (from_point) text += " against a point";
  text += fmt::format(": {:.0f} solutions at an SNR of about {:.0f}, phases {:.1f} deg rms",
                      figures.solved, figures.mean_snr(), phase_rms_deg());
  if (solve.amplitudes) text += fmt::format(", amplitudes {:.1f} %", 100 * amplitude_rms());
  if (figures.without_closure + figures.too_faint > 0)
    text += fmt::format("; {:.0f} without closure, {:.0f} too faint", figures.without_closure,
                        figures.too_faint);
  return text;
}

std::vector<Solve> CalibrationReport::kept_rounds() const {
  std::vector<Solve> kept;
  for (const RoundReport& round : rounds) {
    if (round.kept) kept.push_back(round.solve);
  }
  return kept;
}

}  // namespace uvsplat
