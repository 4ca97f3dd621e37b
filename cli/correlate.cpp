#include <algorithm>
#include <memory>

#include <fmt/core.h>

#include "cli/image.hpp"
#include "cli/parser.hpp"
#include "cli/search.hpp"
#include "engine/core/calendar.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/output_file.hpp"
#include "jobs/correlate/correlated_source.hpp"
#include "jobs/image/output_checks.hpp"
#include "jobs/options/set_flags.hpp"

namespace uvsplat::cli {
namespace {

namespace fs = std::filesystem;

constexpr double search_integration_s = 5e-3;

struct CorrelateRequest {
  CorrelateOptions options;
  fs::path output;
  std::string format;
  bool overwrite = false;
  int threads = 0;
  bool dry_run = false;
  bool quiet = false;
};

Site to_site(std::string_view text) {
  const std::vector<std::string> words = to_words(text, 2, 2);
  const Site site{parse_angle_rad(words[0]), parse_angle_rad(words[1])};
  if (std::abs(site.latitude_rad) > pi / 2) throw UsageError("the latitude comes first");
  return site;
}

bool is_circular(std::string_view text) {
  const std::string feeds = lower_case(text);
  if (feeds != "linear" && feeds != "circular") throw UsageError("choose one of those");
  return feeds == "circular";
}

std::vector<FlagGroup> groups_of(CorrelateRequest& request) {
  CorrelateOptions& set = request.options;
  VoltageOptions& voltages = set.voltages;
  const auto refuse = [](const std::string&) {
    throw UsageError("it goes on the command line, as a word of its own");
  };
  return {
      {"Voltages (these replace what a header says)",
       {{"input-format", "vdif|dada|mwa", "Default: from the content, and mwa for NAME.dat",
         store(voltages.format)},
        {"frequency", "FREQUENCY", "The middle of all the bands, such as 1.4GHz",
         store(voltages.frequency_hz, parse_frequency_hz)},
        {"bandwidth", "FREQUENCY", "Of all the bands; negative for a lower sideband",
         store(voltages.bandwidth_hz, parse_frequency_hz)},
        {"start", "UTC", "Such as 2022-01-17T06:17:50", store(voltages.start, parse_utc)},
        {"pols", "1|2", "Polarisations of each antenna", store(voltages.pols, to_integer)},
        {"bands", "N", "Recorded channels, which lie side by side",
         store(voltages.bands, to_integer)},
        {"order", "LETTERS",
         "Of antenna, polarisation and frequency, the slowest first, such as apf",
         store(voltages.order)},
        {"feeds", "linear|circular", "Default: linear", store(set.circular_feeds, is_circular)},
        {"twos-complement", "", "For VDIF whose samples are signed",
         turn_on(voltages.twos_complement)}}},
      {"Tracking",
       {{"antennas", "FILE", "Their positions, in the order of the voltages", store(set.antennas)},
        {"site", "LATITUDE LONGITUDE", "Of positions that are east, north and up",
         store(set.site, to_site), words_up_to(2)},
        {"ra", "ANGLE", "The J2000 phase centre, such as 12h30m49.4s",
         store(set.ra_rad, parse_right_ascension_rad)},
        {"dec", "ANGLE", "Such as 12d23m28s", store(set.dec_rad, parse_declination_rad)},
        {"dut1", "TIME", "UT1 minus UTC (default: 0s)",
         store(set.ut1_less_utc_s, parse_duration_s)},
        {"no-tracking", "", "The voltages are phased to the centre already",
         turn_on(set.no_tracking)},
        {"gains", "FILE", "The amplitude, phase and delay of each input, to take out",
         store(set.gains)}}},
      {"Correlation",
       {{"channels", "N", "Split each band into N (default: 64, or 1 if channelised already)",
         store(set.channels, to_integer)},
        {"average-channels", "N", "Then average so many into one (default: 1)",
         store(set.averaged, to_integer)},
        {"integration", "TIME", "Such as 50ms (default: 1s or all there is; 5ms for a search)",
         store(set.integration_s, parse_duration_s)},
        {"backend", "auto|cpu|vulkan", "Default: a GPU if there is one, or else the CPU",
         store(set.backend)},
        device_flag(set.device.selector),
        threads_flag(request.threads)}},
      {"Output",
       {{"output", "FILE", "NAME.ms or NAME.uvfits (default: the input's name, as UVFITS)",
         store(request.output)},
        {"format", "ms|uvfits", "Default: from the output's name", store(request.format)},
        {"overwrite", "", "Replace an existing output", turn_on(request.overwrite)},
        {"then", "image|search ...",
         "Write no file, but feed that command; the rest is its options", refuse},
        {"dry-run", "", "Describe the voltages, and correlate nothing", turn_on(request.dry_run)},
        {"quiet", "", "Show no notices and no progress", turn_on(request.quiet)},
        config_flag("channels = 64")}}};
}

std::vector<std::pair<std::string, std::string>> describe(const Correlator& correlator) {
  const RecordingHeader& header = correlator.plan().voltages.header();
  const TrackLayout& layout = correlator.plan().layout;
  const SignalShape& shape = header.shape;
  std::vector<std::pair<std::string, std::string>> lines{
      {"Voltages", fmt::format("{}, {}; antennas {}, polarisations {}, bands {}", header.format,
                               header.coding.describe(), shape.antennas, shape.pols, shape.bands)},
      {"Samples",
       fmt::format("{} at {} from {}", header.samples, format_frequency(header.sample_rate_hz()),
                   iso_time(header.start.mjd_s()))},
      {"Channels", fmt::format("{} of {} about {}", layout.band.channels,
                               format_frequency(layout.band.step_hz()),
                               format_frequency(layout.band.centre_hz))},
      {"Integrations",
       fmt::format("{} of {}, {}, on {}", layout.times, format_duration(layout.interval_s),
                   correlator.plan().tracks ? "tracked" : "not tracked",
                   correlator.device_name())}};
  const FrameCounts& frames = header.frames;
  if (frames.good > 0) {
    lines.emplace_back("Frames", fmt::format("{} good, {} missing, {} invalid", frames.good,
                                             frames.missing, frames.invalid));
  }
  return lines;
}

std::string summary_of(const Correlator& correlator) {
  std::string text;
  for (const auto& [label, line] : describe(correlator)) text += summary_line(label, line);
  return text;
}

void refuse_an_input(const fs::path& path, const CorrelateOptions& options) {
  std::vector<fs::path> inputs = options.inputs;
  inputs.insert(inputs.end(), {options.antennas, options.gains});
  std::error_code ignored;
  if (std::ranges::any_of(inputs,
                          [&](const fs::path& one) { return fs::equivalent(one, path, ignored); }))
    throw UsageError(fmt::format("{} is also an input; choose another name", path.string()));
}

void write_file(const CorrelateRequest& request, Console& console) {
  const CorrelateOptions& options = request.options;
  fs::path path = request.output;
  if (path.empty())
    path = options.inputs.front().filename().replace_extension(
        lower_case(request.format) == "ms" ? "ms" : "uvfits");
  refuse_an_input(path, options);
  const TrackFile file(path, request.format, request.overwrite);

  Correlator correlator(options, console.context());
  const TrackLayout& layout = correlator.plan().layout;
  if (!correlator.plan().geometry)
    console.notice("Without --antennas nothing is tracked, and every uvw is zero");
  int step = 0;
  const auto next_rows = [&]() -> std::optional<TrackRows> {
    console.context().progress("correlating", static_cast<double>(step) / layout.times);
    if (step == layout.times) return {};
    return correlator.integrate(step++);
  };
  file.write(layout, next_rows, "raise --integration or --average-channels");
  const double seconds = console.elapsed_seconds();
  console.result(summary_of(correlator) + summary_line("Wrote", path.string()) +
                 summary_line("Time", "{}, {:.3g} times real time", format_duration(seconds),
                              layout.times * layout.interval_s / seconds));
}

void announce(const Correlator& correlator, Console& console) {
  for (const auto& [label, line] : describe(correlator))
    console.notice(fmt::format("{}: {}", label, line));
}

void feed_image(const CorrelateOptions& correlating, const ImageFlags& image,
                const Invocation& invocation, Console& console) {
  const ImagingOptions options = image.options(invocation);
  if (options.update_model)
    throw UsageError("--update-model-required needs a Measurement Set; write one with --output");
  validate(options);
  Correlator correlator(correlating, console.context());
  announce(correlator, console);
  run_image(image, options, console, alone(),
            [&](const Selection& selection) { return open_correlation(correlator, selection); });
}

void feed_search(CorrelateOptions correlating, SearchRequest& search, const Invocation& invocation,
                 Console& console) {
  search.settle(invocation);
  refuse_an_input(search.report, correlating);
  refuse_an_input(search.screenshot, correlating);
  if (!search.screenshot.empty()) check_writable(search.screenshot);
  if (!correlating.integration_s) correlating.integration_s = search_integration_s;
  Correlator correlator(correlating, console.context());
  const auto open = [&] {
    announce(correlator, console);
    return open_correlation(correlator, {});
  };
  search.run(open, console);
}

/// Parses what follows --then, whose first word names the command.
void feed(const CorrelateRequest& request, const Invocation& invocation,
          const std::vector<std::string>& words, Console& console) {
  if (!request.output.empty())
    throw UsageError("--then writes no visibilities; leave out either it or --output");
  ImageFlags image;
  SearchRequest search;
  const std::array commands{
      Command{
          .name = "image", .summary = "Image the correlator's output", .groups = image.groups()},
      Command{.name = "search",
              .summary = "Search the correlator's output for dispersed bursts",
              .groups = search.groups()}};
  const auto parsed = parse(commands, words);
  if (!parsed) return;
  if (parsed->command->name == "image")
    return feed_image(request.options, image, invocation, console);
  feed_search(request.options, search, invocation, console);
}

void run_correlate(CorrelateRequest& request, const Invocation& whole, Console& console) {
  const auto then = std::ranges::find(whole.arguments, "--then");
  const Invocation invocation{{whole.arguments.begin(), then}, whole.command_line};
  if (invocation.arguments.empty())
    throw UsageError("no input was given; name a VDIF, DADA or MWA file");
  if (request.threads < 0) throw UsageError("--threads must not be negative");
  request.options.inputs.assign(invocation.arguments.begin(), invocation.arguments.end());
  request.options.device = with_environment(request.options.device);
  console.set_quiet(request.quiet);
  const ThreadLimit limit(request.threads);

  if (request.dry_run) {
    console.result(summary_of(Correlator(request.options, console.context())));
  } else if (then == whole.arguments.end()) {
    write_file(request, console);
  } else {
    feed(request, invocation, {then + 1, whole.arguments.end()}, console);
  }
}

}  // namespace

Command correlate_command() {
  const auto request = std::make_shared<CorrelateRequest>();
  return {.name = "correlate",
          .summary = "Correlate voltages into visibilities, an image or a search",
          .arguments = "VOLTAGES",
          .arguments_help = "VDIF, DADA or MWA files; each holds further antennas",
          .groups = groups_of(*request),
          .examples =
              "Examples:\n"
              "  uvsplat simulate sky.vdif\n"
              "  uvsplat correlate sky.vdif --config sky.cfg --integration 10ms --output sky.ms\n"
              "  uvsplat correlate sky.vdif --config sky.cfg --then image --size 256",
          .run = [request](const Invocation& invocation,
                           Console& console) { run_correlate(*request, invocation, console); },
          .last_option = "--then"};
}

}  // namespace uvsplat::cli
