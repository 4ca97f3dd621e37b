#include "tests/fuzz/targets.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/image.hpp"
#include "cli/parser.hpp"
#include "cli/search.hpp"
#include "cli/wsclean_words.hpp"
#include "engine/calibration/schedule.hpp"
#include "engine/clean/region_pixels.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/arrays/cfl.hpp"
#include "engine/formats/arrays/npy.hpp"
#include "engine/formats/datasets/describe.hpp"
#include "engine/formats/datasets/open_source.hpp"
#include "engine/formats/hdf5/lzf.hpp"
#include "engine/formats/text/aterm_config.hpp"
#include "engine/formats/text/difmap_model.hpp"
#include "engine/formats/text/source_list.hpp"
#include "engine/formats/voltages/voltages.hpp"
#include "engine/samples/exclusions.hpp"
#include "engine/sky/facets/facets.hpp"
#include "engine/sky/simulator/array.hpp"
#include "engine/sky/simulator/sky.hpp"
#include "jobs/correlate/gains.hpp"
#include "jobs/image/clean_steps.hpp"
#include "tests/fuzz/hdf5_builder.hpp"
#include "tests/support/files.hpp"

namespace uvsplat::fuzz {
namespace {

using Words = std::vector<std::string>;

void expect(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

void expect_finite(std::initializer_list<double> numbers) {
  for (const double number : numbers) expect(std::isfinite(number), "a number is not finite");
}

/// A file in memory, so that a crash leaves nothing behind. The next call replaces its contents.
std::string as_file(std::string_view bytes) {
  static const int descriptor = memfd_create("uvsplat-fuzz", 0);
  expect(pwrite(descriptor, bytes.data(), bytes.size(), 0) == std::ssize(bytes) &&
             ftruncate(descriptor, std::ssize(bytes)) == 0,
         "the input cannot be stored");
  return fmt::format("/dev/fd/{}", descriptor);
}

/// One word to a line. None holds a slash, so none names a file outside the present folder.
Words as_words(std::string_view bytes) {
  Words words(1);
  for (const char letter : bytes) {
    if (letter == '\n') {
      words.emplace_back();
    } else if (letter != '\0' && letter != '/') {
      words.back() += letter;
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

/// The variant picks among the paths through the reader.
void read_visibilities(const std::string& path, std::size_t variant) {
  static const ThreadLimit one_thread(1);
  if (variant % 3 == 1) describe_dataset(path);
  Selection selection{.field = "all", .mosaic = true};
  if (variant % 3 == 2) selection = {.interval = {{0, 2}}, .products = parse_products("IV")};
  const auto source = open_source({path}, selection, {});
  source->instrument();
  while (const auto chunk = source->next()) {
    for (const auto [u, v, w] : chunk->uvw_m) expect_finite({u, v, w});
    for (std::size_t i = 0; i < chunk->size(); ++i)
      expect_finite({chunk->value[i].real(), chunk->value[i].imag(), chunk->weight[i]});
  }
}

void visibilities(std::string_view bytes) {
  read_visibilities(as_file(bytes), bytes.size());
}

void lzf(std::string_view bytes) {
  const std::optional<std::string> plain = hdf5::unpack_lzf(bytes);
  if (!plain) throw InputError("damaged");
  expect(plain->size() < 100 * bytes.size() + 1, "the stream grows too much");
}

void uvh5(std::string_view bytes) {
  // HDF5 follows the link of a file in memory, and refuses it for leading nowhere.
  static const test::ScratchFolder folder;
  read_visibilities(folder.write("input.uvh5", build_hdf5(as_words(bytes))), bytes.size());
}

double parse_mjd_s(std::string_view text) {
  return parse_utc(text).mjd_s();
}

void quantities(std::string_view bytes) {
  std::exception_ptr refusal;
  int readings = 0;
  for (const auto parse :
       {parse_angle_rad, parse_flux_jy, parse_frequency_hz, parse_duration_s, parse_bytes,
        parse_right_ascension_rad, parse_declination_rad, parse_mjd_s}) {
    try {
      expect_finite({parse(bytes)});
      ++readings;
    } catch (const UsageError&) {
      refusal = std::current_exception();
    }
  }
  if (readings == 0) std::rethrow_exception(refusal);
}

void antennas(std::string_view bytes) {
  const Array array = place_array(parse_antennas(bytes, "antennas", {}), {});
  expect(array.antennas.size() >= 2, "an array has under two antennas");
  for (const auto& [name, at, diameter] : array.antennas)
    expect_finite({at[0], at[1], at[2], diameter});
}

void sky(std::string_view bytes) {
  for (const SkyComponent& part : parse_components(bytes, "sky", {})) {
    expect(std::hypot(part.l, part.m) < 1, "a source is off the sky");
    expect_finite({part.flux_jy, part.q_jy, part.u_jy, part.v_jy, part.reference_hz,
                   part.shape.major_rad, part.shape.minor_rad, part.shape.position_angle_rad});
  }
}

void difmap_model(std::string_view bytes) {
  const std::vector<DifmapComponent> read = parse_difmap_model(bytes, "model");
  for (const DifmapComponent& component : read) {
    const SkyComponent part = component.on_sky();
    expect(std::hypot(part.l, part.m) <= 1, "a component is off the sky");
    expect_finite({part.flux_jy, part.spectral_index, part.shape.major_rad, part.shape.minor_rad});
  }
  format_difmap_model(read, {});
}

void source_list(std::string_view bytes) {
  is_source_list(bytes);
  parse_source_list(bytes, "list");
}

void schedule(std::string_view bytes) {
  const std::vector<Solve> read = parse_schedule(bytes);
  expect(parse_schedule(format_schedule(read)).size() == read.size(), "a round is lost");
}

void regions(std::string_view bytes) {
  const std::string path = as_file(bytes);
  is_region_file(path);
  const std::vector<Region> read = read_regions(path);
  paint_regions(read, {8, 6, arcsec_rad}, {});
  for (const Region& region : read) {
    expect(!region.positions.empty(), "a region has no position");
    expect_finite({region.outer.x.number, region.outer.y.number, region.angle_rad.value_or(0)});
    for (const auto& [x, y] : region.positions) expect_finite({x.number, y.number});
  }
}

void facets(std::string_view bytes) {
  const Facets read({.regions = as_file(bytes)}, nullptr, {}, {}, {});
  read.facet_at(0, 0);
  std::vector<std::vector<Point>> outlines;
  for (const FacetOutline& outline : read_facets(as_file(bytes), {})) {
    expect(outline.corners.size() >= 3, "a facet has under three corners");
    std::vector<Point>& corners = outlines.emplace_back();
    for (const SkyDirection& corner : outline.corners)
      corners.push_back({corner.ra_rad / degree_rad, corner.dec_rad / degree_rad});
  }
  const FacetLayout layout(outlines, {8, 6, arcsec_rad});
  double covered = 0;
  for (std::size_t facet = 0; facet < outlines.size(); ++facet) {
    if (layout.pixels_of(facet) == 0) continue;
    const FacetPatch patch = layout.patch(facet, 2);
    for (const float share : patch.shares.pixels) covered += share;
  }
  expect(std::abs(covered + static_cast<double>(layout.uncovered_pixels()) - 8 * 6) < 0.01,
         "the facets' shares do not add up");
}

void aterm_config(std::string_view bytes) {
  const AtermConfig config = read_aterm_config(as_file(bytes));
  expect(config.beam || !config.screens.empty(), "a configuration has no effect");
  expect_finite({config.update_s.value_or(0)});
}

void clean_steps(std::string_view bytes) {
  const std::vector<CleanStep> steps = read_clean_steps(as_file(bytes));
  // A long run of repeats would only slow the search.
  const std::vector first(steps.begin(), steps.begin() + std::min(std::ssize(steps), 100L));
  expect(read_clean_steps(as_file(format_clean_steps(first))) == first, "steps read back changed");
}

void exclusions(std::string_view bytes) {
  const Exclusions read = read_exclusions(as_file(bytes));
  expect(read_exclusions(as_file(format_exclusions(read))) == read, "exclusions read back changed");
}

void read_every_number(const NumberArray& array) {
  std::size_t count = 1;
  for (const std::size_t side : array.shape()) count *= side;
  expect(count > 0 && count == array.size(), "an array does not fill its shape");
  for (std::size_t i = 0; i < count; ++i) array[i];
}

/// The .hdr file, a NUL, and the .cfl file.
void cfl(std::string_view bytes) {
  const std::size_t end = std::min(bytes.find('\0'), bytes.size());
  NumberArray array =
      parse_cfl(parse_cfl_header(bytes.substr(0, end), "a.hdr"),
                std::string(bytes.substr(std::min(end + 1, bytes.size()))), "a.cfl");
  array.transpose();
  read_every_number(array);
}

void npy(std::string_view bytes) {
  read_every_number(parse_npy(std::string(bytes), "a.npy"));
}

/// VDIF or DADA, as its first bytes tell.
void voltages(std::string_view bytes) {
  VoltageOptions options{.frequency_hz = 1.4e9};
  if (bytes.size() % 16 == 8) options.bandwidth_hz = -4096;
  Voltages file({as_file(bytes)}, options, {});
  const RecordingHeader& header = file.header();
  expect_finite({header.sample_rate_hz(), header.start.mjd_s(), file.zero_hz(0)});
  std::array<Complex, 1> sample;
  for (const std::int64_t first : {std::int64_t{0}, header.samples / 2, header.samples - 1}) {
    file.load(std::vector(file.inputs(), first), 1);
    for (const auto& [input, band] : {std::pair(0, 0), {file.inputs() - 1, header.shape.bands - 1}})
      if (file.holds(input, band, first, 1)) file.decode(input, band, first, sample);
  }
}

void gains(std::string_view bytes) {
  const std::vector<Antenna> pair{{.name = "A1"}, {.name = "A2"}};
  for (const auto& [gain, delay_s] : parse_gains(bytes, "gains", pair, 2, {}))
    expect_finite({gain.real(), gain.imag(), delay_s});
}

/// Setting up a hundred options takes CLI11 far longer than parsing. So this keeps those that
/// `text` names, and a few others for the search to come upon.
std::optional<Invocation> parse_command(cli::Command command, const Words& words,
                                        std::string_view text) {
  std::string names = fmt::format("{} {}", fmt::join(words, " "), lower_case(text));
  std::ranges::replace(names, '_', '-');
  std::size_t turn = names.size();
  for (FlagGroup& group : command.groups) {
    std::erase_if(group.flags, [&](const Flag& flag) {
      return ++turn % 16 != 0 && flag.letter == 0 && names.find(flag.name) == names.npos;
    });
  }
  const auto parsed = cli::parse({&command, 1}, words);
  return parsed ? std::optional(parsed->invocation) : std::nullopt;
}

void parse_image_command(const Words& words, const Words& more_inputs, std::string_view text = {}) {
  ImageFlags request;
  auto invocation = parse_command(
      {.name = "image", .arguments = "INPUT", .groups = request.groups()}, words, text);
  if (!invocation) return;
  std::ranges::copy(more_inputs, std::back_inserter(invocation->arguments));
  const ImagingOptions options = request.options(*invocation);
  validate(options);
  expect_finite({options.scale_rad, options.epsilon, options.memory_bytes,
                 options.weighting.taper_rad, options.clean.threshold_jy});
}

void configuration(std::string_view bytes) {
  parse_image_command({"image", "--config", as_file(bytes)}, {"data.ms"}, bytes);
}

void command_line(std::string_view bytes) {
  const Words words = as_words(bytes);
  const std::string first = words.empty() ? "" : words.front();
  if (first == "image") return parse_image_command(words, {});
  if (first == "search") {
    cli::SearchRequest search;
    parse_command({.name = "search", .arguments = "DATA", .groups = search.groups()}, words, {});
    return check_search_options(search.options);
  }
  parse_command(first == "predict"    ? cli::predict_command()
                : first == "compare"  ? cli::compare_command()
                : first == "simulate" ? cli::simulate_command()
                : first == "mri"      ? cli::mri_command()
                                      : cli::info_command(),
                words, {});
}

void wsclean_line(std::string_view bytes) {
  const cli::Translation translation = cli::translate_wsclean(as_words(bytes));
  ImageFlags flags;
  set_keywords(flags.groups(), translation.options);
  validate(flags.options({translation.inputs}));
}

constexpr auto all_targets = std::to_array<Target>({
    {"uvfits", visibilities},
    {"fits_tables", visibilities},
    {"uvh5", uvh5},
    {"lzf", lzf},
    {"quantities", quantities},
    {"antennas", antennas},
    {"sky", sky},
    {"difmap_model", difmap_model},
    {"source_list", source_list},
    {"schedule", schedule},
    {"regions", regions},
    {"facets", facets},
    {"aterm_config", aterm_config},
    {"clean_steps", clean_steps},
    {"exclusions", exclusions},
    {"cfl", cfl},
    {"npy", npy},
    {"voltages", voltages},
    {"gains", gains},
    {"configuration", configuration},
    {"command_line", command_line},
    {"wsclean_line", wsclean_line},
});

}  // namespace

std::span<const Target> targets() {
  return all_targets;
}

bool accepts(const Target& target, std::string_view bytes) {
  try {
    target.parse(bytes);
    return true;
  } catch (const UsageError&) {
    return false;
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace uvsplat::fuzz
