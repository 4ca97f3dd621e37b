#include <algorithm>

#include <fmt/core.h>

#include "cli/compare_outputs.hpp"

namespace uvsplat::cli {
namespace {

using compare::Timing;

/// Three significant digits or so, and never an exponent.
std::string rounded(double value) {
  return fmt::format("{:.{}f}", value, value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2);
}

}  // namespace

std::string case_title(std::span<const Timing> timings) {
  const compare::Case& setting = timings.front().setting;
  const auto ran = std::ranges::find_if(timings, &Timing::ran);
  return fmt::format(
      "{}{}: {}{} x {} pixels, epsilon {:.0e}", timings.front().workload,
      setting.sweep == compare::base_sweep || setting.sweep == "epsilon"
          ? ""
          : fmt::format(", {} {}", setting.sweep, setting.setting),
      ran == timings.end() ? "" : fmt::format("{} samples, ", ran->plan.extent.count),
      setting.geometry.width, setting.geometry.height, setting.epsilon);
}

Row table_headings() {
  return {"Gridder", "Taps",  "Prepare", "Upload", "Grid", "Spread", "Degrid",
          "FFT",     "Total", "Mvis/s",  "Gadd/s", "MB",   "Error",  "Same"};
}

Row table_row(const Timing& timing) {
  if (!timing.ran()) return {timing.gridder, "not run: " + timing.obstacle};
  const auto milliseconds = [&](compare::Stage stage) {
    return rounded(1e3 * timing.seconds(stage).median);
  };
  const bool gridded = timing.additions > 0;
  return {timing.gridder,
          gridded ? fmt::format("{0}x{0}x{1}", timing.support, timing.plan.planes.touched) : "-",
          milliseconds(compare::prepare),
          milliseconds(compare::upload),
          milliseconds(compare::grid),
          fmt::format("{:.0f}%", 100 * timing.seconds(compare::grid).relative_width()),
          milliseconds(compare::degrid),
          milliseconds(compare::fft),
          milliseconds(compare::total),
          rounded(timing.samples_per_second() / 1e6),
          gridded ? rounded(timing.additions_per_second() / 1e9) : "-",
          fmt::format("{:.0f}", timing.memory_bytes / 1e6),
          fmt::format("{:.1e}", timing.error),
          timing.identical ? "yes" : "no"};
}

std::string table_key(const compare::Comparison& comparison) {
  return fmt::format(
      "Times are milliseconds: the median of {} after a warm-up, and by the device's\n"
      "timestamps for the stages that run on one. Spread is the range of the grid times.\n"
      "Total is by the clock, for preparing, one adjoint and one forward. Taps are along\n"
      "u, v and w, and the rates are those of gridding. MB is the planned memory. Error\n"
      "is the dirty image's, against the direct sum. Same means bit-identical reruns.\n",
      comparison.repeats);
}

std::string terminal_table(std::span<const Timing> timings) {
  std::vector<Row> rows{table_headings()};
  std::vector<std::size_t> widths(rows.front().size());
  for (const Timing& timing : timings) rows.push_back(table_row(timing));
  for (const Row& row : rows) {
    const std::size_t aligned = row.size() == widths.size() ? row.size() : 1;
    for (std::size_t i = 0; i < aligned; ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text = case_title(timings) + "\n";
  for (const Row& row : rows) {
    text += fmt::format("{:<{}}", row.front(), widths.front());
    for (std::size_t i = 1; i < row.size(); ++i)
      text += fmt::format(" {:>{}}", row[i], widths[i] + 1);
    text += "\n";
  }
  return text + "\n";
}

}  // namespace uvsplat::cli
