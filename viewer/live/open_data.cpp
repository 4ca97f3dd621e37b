#include "viewer/live/open_data.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "engine/formats/datasets/stokes.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/sky/simulator/simulate.hpp"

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

void read_field(OpenData& open, const RunContext& context) {
  const auto source = open_source(open.source.inputs, open.source.selection, context);
  SampleFeed feed(*source, open.source, context);
  check_room(feed.origin(), source->product_bytes() * static_cast<double>(open.products()),
             static_cast<double>(host_memory_bytes()));
  std::vector<SampleSet> products(open.products());
  DataSummary summary = feed.read_all([&](ProductChunks chunks) {
    for (std::size_t i = 0; i < chunks.size(); ++i) products[i].push_back(std::move(chunks[i]));
  });
  summary.extent = measure_extent(products.front());
  open.samples.data = {std::move(summary), std::move(products.front())};
  products.erase(products.begin());
  open.other_products = std::move(products);
  open.numbering = source->numbering();
}

void read_some_field(OpenData& open, const RunContext& context) {
  std::string& field = open.source.selection.field;
  if (!field.empty() || open.fields.size() < 2) {
    read_field(open, context);
    return;
  }
  for (const FieldSummary& candidate : open.fields) {
    field = std::to_string(candidate.number);
    try {
      read_field(open, context);
      return;
    } catch (const InputError&) {
      if (&candidate == &open.fields.back()) throw;
    }
  }
}

void number_samples(OpenData& open) {
  for (const SampleChunk& chunk : open.samples.data.samples) {
    const std::map<double, int>& step_of_time = open.numbering.step_at_s.at(chunk.input);
    std::vector<int>& steps = open.samples.steps.emplace_back();
    for (const double time_s : chunk.time_s) {
      // A row whose time was not finite has no step, and no sample.
      const auto found = step_of_time.find(time_s);
      steps.push_back(found == step_of_time.end() ? -1 : found->second);
      if (steps.back() >= 0) open.step_times_s.try_emplace(steps.back(), time_s);
    }
    std::vector<int>& channels = open.samples.channels.emplace_back();
    for (const double hz : chunk.frequency_hz) {
      channels.push_back(open.numbering.channel_at_hz.at(hz));
      open.bands[channels.back()] = open.numbering.channels.at(channels.back());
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

void list_products(OpenData& open, const DatasetSummary& summary) {
  std::vector<std::string>& choices = open.product_choices;
  for (const char* text : {"I", "IQUV", "IQ", "IV", "QU", "Q", "U", "V", "XX,YY", "XX,YY,XY",
                           "RR,LL", "RR,LL,RL,LR"}) {
    const auto gives_all = [products = parse_products(text)](const WindowSummary& window) {
      return std::ranges::all_of(products, [&](Product product) {
        return find_hands(window.correlations, product).has_value();
      });
    };
    if (std::ranges::any_of(summary.windows, gives_all)) choices.emplace_back(text);
  }
  const std::string present = format_products(open.source.selection.products);
  if (std::ranges::count(choices, present) == 0) choices.push_back(present);
}

/// A single plane may have axes that a cube may not, so that is tried first.
void read_picture(OpenData& open, const fs::path& path) {
  try {
    open.picture = read_fits_image(path);
  } catch (const InputError&) {
    open.cube = read_fits_planes(path).planes;
    if (open.cube.size() == 1) throw;
    open.picture = read_fits_image(path, open.cube.front());
  }
}

void read_samples(OpenData& open, const RunContext& context) {
  const DatasetSummary summary = describe_dataset(open.source.inputs.front());
  open.fields = summary.fields;
  read_some_field(open, context);
  number_samples(open);
  list_products(open, summary);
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
  open->source = {.inputs = options.inputs, .selection = options.selection, .shift = options.shift};
  if (options.inputs.empty()) {
    read_simulation(*open, context);
    return open;
  }
  open->name = name_of(options.inputs.front());
  if (options.inputs.size() > 1)
    open->name += fmt::format(" and {} more", options.inputs.size() - 1);
  if (options.inputs.size() == 1 && is_fits_image(options.inputs.front())) {
    read_picture(*open, options.inputs.front());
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

PlaneLayout OpenData::layout_within(const Cuts& cuts, const PlaneOptions& planes) const {
  Numbering narrowed = numbering;
  if (cuts.steps != steps) narrowed.steps = cuts.steps;
  std::erase_if(narrowed.channels, [&](const auto& channel) {
    return channel.first < cuts.channels.begin || channel.first >= cuts.channels.end;
  });
  return {planes, std::move(narrowed), observation_within(cuts)};
}

bool Settings::has_planes() const {
  return data->products() > 1 || planes.channels_out > 1 || planes.intervals_out > 1 ||
         planes.nterms > 1;
}

std::string OpenData::antenna_name(int number) const {
  const auto found = antennas.find(number);
  return found == antennas.end() || found->second.empty() ? std::to_string(number) : found->second;
}

}  // namespace uvsplat::live
