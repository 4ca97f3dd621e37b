#include "api/live/open_data.hpp"

#include <algorithm>
#include <cstdlib>
#include <set>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/io/input.hpp"
#include "engine/io/input_file.hpp"
#include "engine/io/open_source.hpp"
#include "engine/sim/simulate.hpp"

namespace uvsplat::live {
namespace {

namespace fs = std::filesystem;

bool is_fits_image(const fs::path& path) {
  constexpr std::string_view mark = "SIMPLE";
  std::error_code ignored;
  return fs::is_regular_file(path, ignored) && leading_bytes(path, mark.size()) == mark &&
         holds_image(path);
}

std::string name_of(const fs::path& input) {
  return printable((input.has_filename() ? input : input.parent_path()).filename().string());
}

LoadedData read_field(const DataOptions& source, const RunContext& context) {
  return load_data(*open_source(source.inputs, source.selection, context), source, context);
}

void read_some_field(OpenData& open, const RunContext& context) {
  std::string& field = open.source.selection.field;
  if (!field.empty() || open.fields.size() < 2) {
    open.samples.data = read_field(open.source, context);
    return;
  }
  for (const FieldSummary& candidate : open.fields) {
    field = std::to_string(candidate.number);
    try {
      open.samples.data = read_field(open.source, context);
      return;
    } catch (const InputError&) {
      if (&candidate == &open.fields.back()) throw;
    }
  }
}

/// Numbers the steps and the channels by the rules of the readers' filters.
void number_samples(OpenData& open, const RunContext& context) {
  const std::vector<int>& windows = open.source.selection.windows;
  std::vector<std::map<double, int>> steps_by_input;
  std::map<double, Channel> channel_at;
  std::set<double> nominal_hz;
  for (const fs::path& path : open.source.inputs) {
    const Input input(path, {.data_column = open.source.selection.data_column}, context);
    std::map<double, int>& step_of_time = steps_by_input.emplace_back();
    int step = 0;
    for (const double time_s : input.census().step_times_s) step_of_time.emplace(time_s, step++);
    for (const auto& [id, setup] : input.setups()) {
      for (const Channel& channel : setup.channels) {
        if (!windows.empty() && std::ranges::count(windows, channel.window) == 0) continue;
        channel_at.emplace(channel.frequency_hz(), channel);
        nominal_hz.insert(channel.nominal_hz);
      }
    }
  }
  const std::vector<double> ordered_hz(nominal_hz.begin(), nominal_hz.end());
  for (const SampleChunk& chunk : open.samples.data.samples) {
    const std::map<double, int>& step_of_time = steps_by_input[chunk.input];
    std::vector<int>& steps = open.samples.steps.emplace_back();
    for (const double time_s : chunk.time_s) {
      // A row whose time was not finite has no step, and no sample.
      const auto found = step_of_time.find(time_s);
      steps.push_back(found == step_of_time.end() ? -1 : found->second);
      if (steps.back() >= 0) open.step_times_s.try_emplace(steps.back(), time_s);
    }
    std::vector<int>& channels = open.samples.channels.emplace_back();
    for (const double hz : chunk.frequency_hz) {
      const Channel& channel = channel_at.at(hz);
      channels.push_back(static_cast<int>(std::ranges::lower_bound(ordered_hz, channel.nominal_hz) -
                                          ordered_hz.begin()));
      open.bands[channels.back()] = {hz - channel.width_hz / 2, hz + channel.width_hz / 2};
    }
  }
  open.steps = {open.step_times_s.begin()->first, open.step_times_s.rbegin()->first + 1};
  open.channels = {open.bands.begin()->first, open.bands.rbegin()->first + 1};
}

void measure_amplitudes(OpenData& open) {
  const LoadedData& data = open.samples.data;
  const std::uint64_t stride = data.counts.kept / 50000 | 1;
  std::vector<double> sample;
  std::uint64_t seen = 0;
  double largest = 0;
  for (const SampleChunk& chunk : data.samples) {
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      if (chunk.weight[i] == 0) continue;
      const double power = std::norm(std::complex<double>(chunk.value[i]));
      largest = std::max(largest, power);
      if (seen++ % stride == 0) sample.push_back(power);
    }
  }
  const auto bright = sample.begin() + static_cast<std::ptrdiff_t>(sample.size() * 995 / 1000);
  std::nth_element(sample.begin(), bright, sample.end());
  open.largest_amplitude = largest > 0 ? std::sqrt(largest) : 1;
  open.bright_amplitude = *bright > 0 ? std::sqrt(*bright) : open.largest_amplitude;
}

void read_samples(OpenData& open, const RunContext& context) {
  const DatasetSummary summary = describe_dataset(open.source.inputs.front());
  open.fields = summary.fields;
  read_some_field(open, context);
  number_samples(open, context);
  measure_amplitudes(open);
  for (const int number : antennas_in(open.samples.data.samples)) {
    const bool named = number >= 0 && std::cmp_less(number, summary.antenna_names.size());
    open.antennas[number] = named ? trimmed(summary.antenna_names[number]) : "";
  }
}

/// The simulation goes through a file, so that `simulate` and `image` can repeat it exactly.
void read_simulation(OpenData& open, const RunContext& context) {
  std::string folder = (fs::temp_directory_path() / "uvsplat-XXXXXX").string();
  if (mkdtemp(folder.data()) == nullptr) {
    throw ResourceError(fmt::format(
        "{} cannot be made, for the simulation; set TMPDIR to a folder with free space", folder));
  }
  const auto remove = [](const char* path) {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  };
  const std::unique_ptr<const char, decltype(remove)> remover(folder.c_str(), remove);
  open.source.inputs = {fs::path(folder) / "demo.uvfits"};
  write_simulation(open.source.inputs.front(), {}, context);
  read_samples(open, context);
  open.source.inputs = {"uvsplat-demo.uvfits"};
  open.simulated = true;
  open.name = open.samples.data.origin = "simulation";
}

}  // namespace

std::shared_ptr<OpenData> open_data(const DataOptions& options, const RunContext& context) {
  auto open = std::make_shared<OpenData>();
  open->source = {.inputs = options.inputs, .selection = options.selection};
  if (options.inputs.empty()) {
    read_simulation(*open, context);
    return open;
  }
  open->name = name_of(options.inputs.front());
  if (options.inputs.size() > 1)
    open->name += fmt::format(" and {} more", options.inputs.size() - 1);
  if (options.inputs.size() == 1 && is_fits_image(options.inputs.front())) {
    open->picture = read_fits_image(options.inputs.front());
  } else {
    read_samples(*open, context);
  }
  return open;
}

Observation OpenData::observation_within(const Cuts& cuts) const {
  Observation narrowed = observation();
  const auto step = step_times_s.lower_bound(cuts.steps.begin);
  if (cuts.steps != steps && step != step_times_s.end()) narrowed.start_time_s = step->second;
  const auto first = bands.lower_bound(cuts.channels.begin);
  const auto end = bands.lower_bound(cuts.channels.end);
  if (cuts.channels != channels && first != end) {
    narrowed.bandwidth_hz = std::prev(end)->second.high_hz - first->second.low_hz;
    narrowed.centre_frequency_hz = first->second.low_hz + narrowed.bandwidth_hz / 2;
  }
  return narrowed;
}

std::string OpenData::antenna_name(int number) const {
  const auto found = antennas.find(number);
  return found == antennas.end() || found->second.empty() ? std::to_string(number) : found->second;
}

}  // namespace uvsplat::live
