#include "engine/formats/datasets/describe.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "engine/formats/datasets/census.hpp"
#include "engine/formats/datasets/dataset.hpp"

namespace uvsplat {
namespace {

std::map<int, WindowSummary> windows_of(const Setup& setup) {
  std::map<int, WindowSummary> windows;
  for (const Channel& channel : setup.channels) {
    WindowSummary& window = windows[channel.window];
    const double frequency_hz = channel.frequency_hz();
    if (window.channels++ == 0) {
      window.number = channel.window;
      window.lowest_frequency_hz = frequency_hz;
      window.correlations = setup.correlations;
    }
    window.lowest_frequency_hz = std::min(window.lowest_frequency_hz, frequency_hz);
    window.highest_frequency_hz = std::max(window.highest_frequency_hz, frequency_hz);
    window.bandwidth_hz += channel.width_hz;
  }
  return windows;
}

/// A window comes in several setups when it has several tunings or sets of correlations.
void widen(WindowSummary& window, const WindowSummary& other) {
  window.lowest_frequency_hz = std::min(window.lowest_frequency_hz, other.lowest_frequency_hz);
  window.highest_frequency_hz = std::max(window.highest_frequency_hz, other.highest_frequency_hz);
  for (const std::string& name : other.correlations) {
    if (std::ranges::count(window.correlations, name) == 0) window.correlations.push_back(name);
  }
}

}  // namespace

DatasetSummary describe_dataset(const std::filesystem::path& path) {
  const std::unique_ptr<Dataset> dataset = open_dataset(path);
  const Census census = take_census(*dataset, TimeFilter(), RunContext());
  DatasetSummary summary{.format = dataset->format(),
                         .telescope = dataset->telescope(),
                         .rows = dataset->rows(),
                         .time_steps = static_cast<int>(census.step_times_s.size()),
                         .data_columns = dataset->data_columns(),
                         .unapplied_calibration = dataset->unapplied_calibration()};
  for (const Station& station : dataset->stations()) summary.antenna_names.push_back(station.name);
  if (!census.step_times_s.empty()) {
    summary.start_time_s = std::ranges::min(census.step_times_s);
    summary.end_time_s = std::ranges::max(census.step_times_s);
  }
  for (const auto& [id, groups] : census.groups) {
    Field field = dataset->field(id);
    summary.fields.push_back({id, std::move(field.name), std::move(field.direction),
                              census.rows_of_field(id), field.body ? field.body->name : ""});
  }
  std::map<int, WindowSummary> windows;
  for (const auto& [id, setup] : used_setups(*dataset, census)) {
    for (const auto& [number, window] : windows_of(setup)) {
      widen(windows.try_emplace(number, window).first->second, window);
    }
  }
  for (auto& [number, window] : windows) summary.windows.push_back(std::move(window));
  return summary;
}

}  // namespace uvsplat
