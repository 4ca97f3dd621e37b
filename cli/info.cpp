#include "jobs/info/info.hpp"

#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "engine/core/calendar.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/plot/sexagesimal.hpp"
#include "jobs/options/imaging_flags.hpp"

namespace uvsplat::cli {
namespace {

std::string describe(const FieldSummary& field) {
  const auto& at = field.direction;
  const bool odd_equinox = at && at->equinox && *at->equinox != (at->frame == "FK5" ? 2000 : 1950);
  const std::string equinox = odd_equinox ? fmt::format(" of {:g}", *at->equinox) : "";
  const std::string position =
      at ? fmt::format("{} {} {}{}", format_right_ascension(at->ra_rad, 3),
                       format_declination(at->dec_rad, 2), at->frame, equinox)
         : "with no position that can be imaged";
  return fmt::format("{}: {}, {}{}, {} rows", field.number, field.name, position,
                     field.body.empty() ? "" : ", following " + field.body, field.rows);
}

std::string describe(const WindowSummary& window) {
  const std::string channels = window.channels == 1
                                   ? "1 channel at " + format_frequency(window.lowest_frequency_hz)
                                   : fmt::format("{} channels from {} to {}", window.channels,
                                                 format_frequency(window.lowest_frequency_hz),
                                                 format_frequency(window.highest_frequency_hz));
  return fmt::format("{}: {}, {} wide, {}", window.number, channels,
                     format_frequency(window.bandwidth_hz), fmt::join(window.correlations, " "));
}

template <class Items>
std::string list_lines(std::string_view label, const Items& items) {
  std::string text;
  for (const auto& item : items) text += summary_line(text.empty() ? label : "", describe(item));
  return text;
}

std::string describe(const DatasetSummary& set) {
  std::string text = summary_line("Format", "{}, {} rows", set.format, set.rows);
  const auto unnamed = std::ranges::count(set.antenna_names, "");
  const auto antennas = std::ssize(set.antenna_names);
  text += summary_line("Telescope", "{}, {} antennas", set.telescope,
                       unnamed < antennas ? antennas - unnamed : antennas);
  if (set.time_steps > 0)
    text += summary_line("Time", "{} UTC, for {} in {}", iso_time(set.start_time_s).substr(0, 19),
                         format_duration(set.end_time_s - set.start_time_s),
                         counted(set.time_steps, "step"));
  if (!set.data_columns.empty())
    text += summary_line("Columns", "{}", fmt::join(set.data_columns, ", "));
  if (!set.unapplied_calibration.empty())
    text += summary_line("Calibration", set.unapplied_calibration + ", never applied");
  return text + list_lines("Fields", set.fields) + list_lines("Windows", set.windows);
}

std::string describe(const SampleSurvey& data) {
  if (!data.problem.empty()) return summary_line("Samples", data.problem);
  const std::string& field = data.selection.field;
  const Product product = data.selection.products.front();
  std::string choices = field.empty() ? "" : fmt::format("--field {} ", shell_quoted(field));
  if (product != Product::i) choices += fmt::format("--pol {} ", name_of(product));
  return summary_line("Samples",
                      data.counts.describe() + (field.empty() ? "" : ", in field " + field)) +
         summary_line("Baselines", "{:.4g} to {:.4g} wavelengths; finest fringe {}",
                      data.extent.min_uv, data.extent.max_uv,
                      format_angle(1 / data.extent.max_uv)) +
         summary_line("Suggested", "{}--size {} --scale {}", choices, data.suggested.width,
                      as_typed(format_angle(data.suggested.scale_rad)));
}

void run_info(DataOptions options, const Invocation& invocation, Console& console) {
  options.inputs.assign(invocation.arguments.begin(), invocation.arguments.end());
  validate(options);
  console.set_quiet(true);
  for (const std::string& input : invocation.arguments) {
    const DatasetSummary set = describe_dataset(input);
    if (&input != &invocation.arguments.front()) console.result("\n");
    console.result(summary_line("Data", input) + describe(set));
    DataOptions one = options;
    one.inputs = {input};
    console.result(describe(survey_samples(one, set, console.context())));
  }
}

}  // namespace

Command info_command() {
  const auto options = std::make_shared<DataOptions>();
  return {.name = "info",
          .summary = "Describe a data set, and suggest a size and a scale",
          .arguments = "INPUT",
          .arguments_help = "Measurement Sets, or UVFITS, FITS-IDI or UVH5 files",
          .groups = {selection_flags(*options)},
          .run = [options](const Invocation& invocation, Console& console) {
            run_info(*options, invocation, console);
          }};
}

}  // namespace uvsplat::cli
