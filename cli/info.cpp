#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "cli/command.hpp"
#include "engine/core/calendar.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/datasets/describe.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "engine/plot/sexagesimal.hpp"
#include "jobs/image/loaded_data.hpp"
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
    text +=
        summary_line("Time", "{} UTC, for {} in {} steps", iso_time(set.start_time_s).substr(0, 19),
                     format_duration(set.end_time_s - set.start_time_s), set.time_steps);
  if (!set.data_columns.empty())
    text += summary_line("Columns", "{}", fmt::join(set.data_columns, ", "));
  if (!set.unapplied_calibration.empty())
    text += summary_line("Calibration", set.unapplied_calibration + ", never applied");
  return text + list_lines("Fields", set.fields) + list_lines("Windows", set.windows);
}

/// Reads the samples, since flags decide which baselines count.
std::string describe_samples(const DataOptions& options, const RunContext& context) {
  const auto source = open_source(options.inputs, options.selection, context);
  const LoadedData data = load_data(*source, options, context);
  const ImageGeometry geometry = choose_geometry({}, data, {}, source.get());
  const std::string& field = options.selection.field;
  const Product product = options.selection.products.front();
  std::string choices = field.empty() ? "" : fmt::format("--field {} ", shell_quoted(field));
  if (product != Product::i) choices += fmt::format("--pol {} ", name_of(product));
  return summary_line("Samples",
                      data.counts.describe() + (field.empty() ? "" : ", in field " + field)) +
         summary_line("Baselines", "{:.4g} to {:.4g} wavelengths; finest fringe {}",
                      data.extent.min_uv, data.extent.max_uv,
                      format_angle(1 / data.extent.max_uv)) +
         summary_line("Suggested", "{}--size {} --scale {}", choices, geometry.width,
                      as_typed(format_angle(geometry.scale_rad)));
}

/// Fills in what the user left open, so that there are samples to describe.
void complete(Selection& selection, const DatasetSummary& set) {
  selection.ignore_calibration_tables = true;
  if (selection.field.empty() && set.fields.size() > 1) {
    const auto rank = [](const FieldSummary& field) {
      return std::pair(field.direction.has_value(), field.rows);
    };
    selection.field = std::to_string(std::ranges::max(set.fields, {}, rank).number);
  }
  std::optional<Product> first;
  for (const WindowSummary& window : set.windows) {
    if (!selection.windows.empty() && std::ranges::count(selection.windows, window.number) == 0)
      continue;
    const std::optional<Product> own = first_product_of(window.correlations);
    if (own && (!first || *own < *first)) first = own;
  }
  selection.products = {first.value_or(Product::i)};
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
    complete(one.selection, set);
    try {
      console.result(describe_samples(one, console.context()));
    } catch (const NoSamples& error) {
      console.result(summary_line("Samples", error.what()));
    } catch (const DamagedInput&) {
      throw;
    } catch (const InputError& error) {
      // What cannot be imaged can still be described, unless the user asked for what is not there.
      const Selection nothing{.ignore_calibration_tables =
                                  options.selection.ignore_calibration_tables};
      if (options.selection != nothing || !options.exclusions.empty()) throw;
      console.result(summary_line("Samples", error.what()));
    }
  }
}

}  // namespace

Command info_command() {
  const auto options = std::make_shared<DataOptions>();
  return {.name = "info",
          .summary = "Describe a data set, and suggest a size and a scale",
          .arguments = "INPUT",
          .arguments_help = "Measurement Sets or UVFITS files",
          .groups = {selection_flags(*options)},
          .run = [options](const Invocation& invocation, Console& console) {
            run_info(*options, invocation, console);
          }};
}

}  // namespace uvsplat::cli
