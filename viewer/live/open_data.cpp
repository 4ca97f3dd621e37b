#include "viewer/live/open_data.hpp"

#include <algorithm>
#include <cstdlib>

#include <fmt/core.h>
#include <fmt/format.h>

#include "engine/core/celestial.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/datasets/field_choice.hpp"
#include "engine/formats/gains/h5parm.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/samples/stokes.hpp"
#include "engine/sky/simulator/simulate.hpp"
#include "jobs/calibrate/gain_outputs.hpp"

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

/// The largest group of fields that lie apart, but within a beam's width of a neighbour.
std::vector<int> find_mosaic(const DatasetSummary& summary, const fs::path& input) {
  double diameter_m = 0;
  for (const Station& station : open_dataset(input)->stations())
    diameter_m = std::max(diameter_m, station.diameter_m);
  if (diameter_m == 0 || summary.windows.empty()) return {};
  const double beam_rad =
      1.2 * light_speed_m_s / summary.windows.front().lowest_frequency_hz / diameter_m;
  std::vector<FieldSummary> left = summary.fields;
  std::erase_if(left,
                [](const FieldSummary& field) { return !field.direction || !field.body.empty(); });
  std::vector<int> largest;
  while (!left.empty()) {
    std::vector<FieldSummary> group{left.back()};
    left.pop_back();
    double spread_rad = 0;
    for (std::size_t i = 0; i < group.size(); ++i) {
      const SkyDirection centre = *group[i].direction;
      spread_rad = std::max(spread_rad, separation_rad(centre, *group.front().direction));
      const auto near = std::ranges::partition(left, [&](const FieldSummary& field) {
        return separation_rad(*field.direction, centre) > beam_rad;
      });
      group.insert(group.end(), near.begin(), near.end());
      left.erase(near.begin(), near.end());
    }
    if (spread_rad < beam_rad / 20 || group.size() < largest.size()) continue;
    largest.resize(group.size());
    std::ranges::transform(group, largest.begin(), &FieldSummary::number);
  }
  std::ranges::sort(largest);
  return largest;
}

void find_scans(OpenData& open, const DataOptions& options) {
  AxesSurvey survey;
  for (const SampleChunk& chunk : open.samples) survey.add(chunk);
  const GainAxes axes = finish_axes(survey, *open.replay(open.source.selection), options);
  const double margin_s = std::max(axes.integration_s / 2.01, 1e-3);
  for (const auto [first, end] : axes.scans)
    open.scans.push_back(
        {.start_s = axes.times_s[first] - margin_s, .end_s = axes.times_s[end - 1] + margin_s});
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
    const FitsPlaneReader file(path);
    open.cube = file.list();
    if (open.cube.planes.size() == 1) throw;
    open.cube_beams = file.beams();
    open.picture = read_fits_image(path, open.cube.planes.front());
  }
}

void read_samples(OpenData& open, ImagingOptions options, const RunContext& context) {
  const DatasetSummary summary = describe_dataset(options.data.inputs.front());
  open.fields = summary.fields;
  Selection& selection = options.data.selection;
  if (selection.field.empty() && open.fields.size() > 1 && options.data.inputs.size() == 1 &&
      !options.facets.any() && !options.has_earlier_models()) {
    const std::vector<int> mosaic = find_mosaic(summary, options.data.inputs.front());
    selection.mosaic = !mosaic.empty();
    selection.field =
        mosaic.size() == open.fields.size() ? "all" : fmt::format("{}", fmt::join(mosaic, ","));
  }
  read_some_field(open, options, context);
  open.gains = load_gains(selection.gains);
  find_scans(open, options.data);
  list_products(open, summary);
  measure_amplitudes(open);
  for (const int number : antennas_in(open.samples)) {
    const bool named = number >= 0 && std::cmp_less(number, summary.antenna_names.size());
    open.antennas[number] = named ? trimmed(summary.antenna_names[number]) : "";
  }
}

/// The simulation goes through a file, so that `simulate` and `image` can repeat it exactly.
void read_simulation(OpenData& open, ImagingOptions options, const RunContext& context) {
  const SimulationFile file(context);
  options.data.inputs = {file.path()};
  read_samples(open, options, context);
  open.source.inputs = {"uvsplat-demo.uvfits"};
  open.simulated = true;
  open.name = open.origin = "simulation";
}

}  // namespace

SimulationFile::SimulationFile(const RunContext& context) {
  std::string folder = (fs::temp_directory_path() / "uvsplat-XXXXXX").string();
  if (mkdtemp(folder.data()) == nullptr) {
    throw ResourceError(fmt::format(
        "{} cannot be made, for the simulation; set TMPDIR to a folder with free space", folder));
  }
  folder_.reset(new fs::path(folder), [](const fs::path* made) {
    std::error_code ignored;
    fs::remove_all(*made, ignored);
    delete made;
  });
  write_simulation(path(), {}, context);
}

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

std::string OpenData::baseline_name(int antenna1, int antenna2) const {
  if (antenna1 == any_antenna) std::swap(antenna1, antenna2);
  if (antenna1 == any_antenna) return "All antennas";
  return antenna_name(antenna1) + (antenna2 == any_antenna ? "" : " – " + antenna_name(antenna2));
}

std::optional<Beam> OpenData::beam_of(const FitsPlane& plane) const {
  if (std::cmp_greater_equal(plane.index, cube_beams.size()) ||
      !(cube_beams[plane.index].minor_rad > 0) || picture->image.geometry.scale_rad == 0)
    return {};
  return cube_beams[plane.index];
}

}  // namespace uvsplat::live
