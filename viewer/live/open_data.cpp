#include "viewer/live/open_data.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/samples/stokes.hpp"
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

void read_some_field(OpenData& open, ImagingOptions options, const RunContext& context) {
  StoredSamples& stored = open;
  std::string& field = options.data.selection.field;
  if (!field.empty() || open.fields.size() < 2) {
    stored = store_samples(options, context);
    return;
  }
  for (const FieldSummary& candidate : open.fields) {
    field = std::to_string(candidate.number);
    try {
      stored = store_samples(options, context);
      return;
    } catch (const InputError&) {
      if (&candidate == &open.fields.back()) throw;
    }
  }
}

void measure_amplitudes(OpenData& open) {
  const std::uint64_t stride = open.counts.kept / 50000 | 1;
  std::vector<double> sample;
  std::uint64_t seen = 0;
  double largest = 0;
  for (const SampleChunk& chunk : open.samples) {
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

void read_samples(OpenData& open, const ImagingOptions& options, const RunContext& context) {
  const DatasetSummary summary = describe_dataset(options.data.inputs.front());
  open.fields = summary.fields;
  read_some_field(open, options, context);
  list_products(open, summary);
  measure_amplitudes(open);
  for (const int number : antennas_in(open.samples)) {
    const bool named = number >= 0 && std::cmp_less(number, summary.antenna_names.size());
    open.antennas[number] = named ? trimmed(summary.antenna_names[number]) : "";
  }
}

/// The simulation goes through a file, so that `simulate` and `image` can repeat it exactly.
void read_simulation(OpenData& open, ImagingOptions options, const RunContext& context) {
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
  options.data.inputs = {fs::path(folder) / "demo.uvfits"};
  write_simulation(options.data.inputs.front(), {}, context);
  read_samples(open, options, context);
  open.source.inputs = {"uvsplat-demo.uvfits"};
  open.simulated = true;
  open.name = open.origin = "simulation";
}

}  // namespace

std::shared_ptr<OpenData> open_data(const ImagingOptions& options, const RunContext& context) {
  auto open = std::make_shared<OpenData>();
  const std::vector<fs::path>& inputs = options.data.inputs;
  if (inputs.empty()) {
    read_simulation(*open, options, context);
    return open;
  }
  open->name = name_of(inputs.front());
  if (inputs.size() > 1) open->name += fmt::format(" and {} more", inputs.size() - 1);
  if (inputs.size() == 1 && is_fits_image(inputs.front())) {
    open->source.inputs = inputs;
    read_picture(*open, inputs.front());
  } else {
    read_samples(*open, options, context);
  }
  return open;
}

std::string OpenData::antenna_name(int number) const {
  const auto found = antennas.find(number);
  return found == antennas.end() || found->second.empty() ? std::to_string(number) : found->second;
}

}  // namespace uvsplat::live
