#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "cli/compare_outputs.hpp"

namespace uvsplat::cli {
namespace {

using compare::Timing;
using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

/// Flat, and with every key always there, so that it is also a row of the CSV file.
Json timing_json(const Timing& timing) {
  const compare::Case& setting = timing.setting;
  Json json{{"workload", timing.workload},
            {"sweep", setting.sweep},
            {"setting", setting.setting},
            {"gridder", timing.gridder},
            {"device", timing.device},
            {"not_run", timing.ran() ? Json() : Json(timing.obstacle)},
            {"width", setting.geometry.width},
            {"height", setting.geometry.height},
            {"epsilon", setting.epsilon},
            {"w_method", setting.projects ? "projection" : "stacking"}};
  const auto add = [&](const std::string& key, const Json& value, bool applies = true) {
    json[key] = timing.ran() && applies ? value : Json();
  };
  const bool gridded = timing.additions > 0;
  add("samples", timing.plan.extent.count);
  add("support", timing.support, gridded);
  add("grid_width", timing.plan.grid_width, gridded);
  add("grid_height", timing.plan.grid_height, gridded);
  add("w_planes", timing.w_planes, gridded);
  add("predicted_error", timing.plan.predicted_error);
  add("error", timing.error);
  add("forward_error", timing.forward_error);
  add("bit_identical", timing.identical);
  add("memory_bytes", timing.memory_bytes);
  add("visibilities_per_second", timing.samples_per_second());
  add("additions_per_second", timing.additions_per_second(), gridded);
  add("device_timestamps", timing.times[compare::grid].device.has_value());
  for (std::size_t i = 0; i < compare::stage_names.size(); ++i) {
    const std::string name(compare::stage_names[i]);
    const compare::Spread& seconds = timing.seconds(static_cast<compare::Stage>(i));
    add(name + "_s", seconds.median);
    add(name + "_least_s", seconds.least);
    add(name + "_most_s", seconds.most);
  }
  return json;
}

std::string csv_cell(const Json& value) {
  if (!value.is_string()) return value.is_null() || value.dump() == "null" ? "" : value.dump();
  const auto text = value.get<std::string>();
  // A spreadsheet would run a name that starts like a formula.
  std::string cell = text.find_first_of("=+-@") == 0 ? "\"'" : "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + "\"";
}

}  // namespace

std::string comparison_json(const compare::Comparison& comparison, const std::string& command) {
  const compare::Verdict verdict = judge(comparison);
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  Json json{{"format_version", format_version},
            {"uvsplat_version", UVSPLAT_VERSION},
            {"command", command},
            {"device", or_null(comparison.device)},
            {"software_driver", comparison.software},
            {"repeats", comparison.repeats},
            {"recommended", or_null(verdict.gridder)},
            {"results", Json::array()}};
  for (const Timing& timing : comparison.timings) json["results"].push_back(timing_json(timing));
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string comparison_csv(const compare::Comparison& comparison) {
  std::string text;
  const Json blank = timing_json({.obstacle = "none"});
  for (const auto& [key, value] : blank.items()) text += key + ",";
  text.back() = '\n';
  for (const Timing& timing : comparison.timings) {
    for (const Json& value : timing_json(timing)) text += csv_cell(value) + ",";
    text.back() = '\n';
  }
  return text;
}

}  // namespace uvsplat::cli
