#include "jobs/correlate/correlation_plan.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/text/text_file.hpp"

namespace uvsplat {
namespace {

constexpr int default_channels = 64;
constexpr int max_channels = 1 << 20;
/// A Modified Julian Date in a double could not tell shorter ones apart.
constexpr double shortest_integration_s = 2e-6;
constexpr double max_integrations = 1e8;
/// Delays of less than so many samples cost under half a percent, if only their phase is taken out.
constexpr double negligible_delay = 0.05;

Array read_array(const CorrelateOptions& options, const RunContext& context) {
  const std::string name = options.antennas.string();
  AntennaList list = parse_antennas(read_text_file(name), name, context);
  if (list.geocentric == options.site.has_value()) {
    throw UsageError(
        list.geocentric
            ? fmt::format("--site cannot move {}, whose positions are geocentric; leave it out",
                          name)
            : fmt::format("{} has local positions; give --site LATITUDE LONGITUDE", name));
  }
  return place_array(std::move(list), options.site.value_or(Site()));
}

Array unplaced_array(int antennas) {
  Array array;
  for (int i = 1; i <= antennas; ++i) array.antennas.push_back({fmt::format("A{:02}", i)});
  return array;
}

SkyDirection choose_centre(const CorrelateOptions& options, const Pointing& pointing) {
  if (options.ra_rad && options.dec_rad)
    return {*options.ra_rad - 2 * pi * std::floor(*options.ra_rad / (2 * pi)), *options.dec_rad};
  if (options.ra_rad || options.dec_rad || (!pointing.direction && !options.antennas.empty()))
    throw UsageError("give the phase centre, such as --ra 12h30m49.4s --dec 12d23m28s");
  return pointing.direction.value_or(SkyDirection());
}

/// In samples.
double longest_delay(const CorrelationPlan& plan) {
  double delay_s = 0;
  for (const InputGain& gain : plan.gains) delay_s = std::max(delay_s, std::abs(gain.delay_s));
  if (plan.tracks) delay_s += plan.geometry->reach_m() / light_speed_m_s;
  return delay_s * plan.voltages.header().sample_rate_hz();
}

void plan_channels(const CorrelateOptions& options, CorrelationPlan& plan,
                   const RunContext& context) {
  const RecordingHeader& header = plan.voltages.header();
  const bool delayed = longest_delay(plan) > negligible_delay;
  const bool channelised = header.coding.complex && header.shape.bands > 1 && !delayed;
  FxShape& shape = plan.shape;
  shape = {.antennas = header.shape.antennas,
           .pols = header.shape.pols,
           .bands = header.shape.bands,
           .band_channels = options.channels.value_or(channelised ? 1 : default_channels),
           .complex = header.coding.complex,
           .averaged = options.averaged};
  const int max = std::max(max_channels / shape.bands, 1);
  if (shape.band_channels < 1 || shape.band_channels > max)
    throw UsageError(fmt::format("--channels must be from 1 to {}", max));
  const int fine = shape.bands * shape.band_channels;
  if (shape.averaged < 1 || shape.averaged > fine)
    throw UsageError(fmt::format("--average-channels must be from 1 to {}", fine));
  if (fine % shape.averaged != 0)
    context.notice(fmt::format("Dropping the {} highest channels", fine % shape.averaged));
  if (delayed && shape.band_channels < 8) {
    context.warning(
        "so few --channels cannot take out a fraction of a sample's delay, and flux is lost; use "
        "more, with --average-channels");
  }
  shape.whole_bytes =
      header.coding.bits == 8 && shape.fft_length() == 1 && !plan.tracks && plan.gains.empty();

  const double step_hz = header.band_hz() / shape.band_channels;
  const double lowest_hz = plan.voltages.zero_hz(0) + shape.lowest_bin() * step_hz;
  const int kept = shape.channels() * shape.averaged;
  plan.layout.band = {lowest_hz + (kept - 1) / 2.0 * step_hz, kept * step_hz, shape.channels()};
}

/// As many as fit the memory of a block, and as keep its delays steady.
double max_block_spectra(const CorrelationPlan& plan) {
  constexpr double block_samples = 1 << 22;
  const FxShape& shape = plan.shape;
  double samples = block_samples / shape.inputs() / shape.bands;
  if (plan.tracks) {
    constexpr double max_drift = 0.02;
    constexpr double longest_s = 0.1;
    const double delay_rate = earth_spin() * plan.geometry->reach_m() / light_speed_m_s;
    samples = std::min(
        {samples, max_drift / delay_rate, longest_s * plan.voltages.header().sample_rate_hz()});
  }
  return std::max(std::floor(samples / shape.fft_length()), 1.0);
}

void plan_times(const CorrelateOptions& options, CorrelationPlan& plan, const RunContext& context) {
  const RecordingHeader& header = plan.voltages.header();
  const double spectrum_s = plan.shape.fft_length() / header.sample_rate_hz();
  const std::int64_t spectra = header.samples / plan.shape.fft_length();
  const auto recorded = static_cast<double>(spectra);
  if (options.integration_s && *options.integration_s <= 0)
    throw UsageError("--integration must be positive, such as 50ms");
  double each = std::max(std::round(options.integration_s.value_or(1) / spectrum_s), 1.0);
  if (!options.integration_s) each = std::max(std::min(each, recorded), 1.0);
  const double interval_s = each * spectrum_s;
  if (each > recorded) {
    reject_input(
        options.inputs.front(),
        fmt::format("it lasts {}, which is less than one integration of {}; lower {}",
                    format_duration(static_cast<double>(header.samples) / header.sample_rate_hz()),
                    format_duration(interval_s), each > 1 ? "--integration" : "--channels"));
  }
  if (interval_s < shortest_integration_s || recorded / each > max_integrations) {
    throw UsageError(fmt::format("integrations of {} are too short; raise --integration",
                                 format_duration(interval_s)));
  }
  plan.integration_spectra = std::llround(each);
  plan.shape.spectra =
      static_cast<int>(std::ceil(each / std::ceil(each / max_block_spectra(plan))));
  TrackLayout& layout = plan.layout;
  layout.interval_s = interval_s;
  layout.times = static_cast<int>(spectra / plan.integration_spectra);
  layout.middle_time_s = header.start.mjd_s() + layout.times * interval_s / 2;
  layout.rows = plan.shape.baselines() * layout.times;
  if (const std::int64_t left = spectra % plan.integration_spectra; left > 0) {
    context.notice(fmt::format("Dropping the last {}, which is less than an integration",
                               format_duration(static_cast<double>(left) * spectrum_s)));
  }
}

void check_memory(const FxShape& shape) {
  constexpr double bytes_per_sum = 64;
  const double sums = static_cast<double>(shape.baselines()) * shape.channels() * shape.products();
  const double needed =
      bytes_per_sum * sums + 3.0 * sizeof(Complex) * static_cast<double>(shape.block_samples());
  const auto available = static_cast<double>(host_memory_bytes());
  if (needed <= available) return;
  throw ResourceError(fmt::format(
      "{} antennas and {} channels need {} of memory, and there is {}; lower --channels, or raise "
      "--average-channels",
      shape.antennas, shape.channels(), format_bytes(needed), format_bytes(available)));
}

}  // namespace

CorrelationPlan plan_correlation(const CorrelateOptions& options, const RunContext& context) {
  if (std::abs(options.ut1_less_utc_s) > 1) throw UsageError("--dut1 must be from -1s to 1s");
  const bool placed = !options.antennas.empty();
  Array array = placed ? read_array(options, context) : Array();
  VoltageOptions reading = options.voltages;
  if (!options.inputs.empty() && array.antennas.size() % options.inputs.size() == 0)
    reading.antennas_per_file = static_cast<int>(array.antennas.size() / options.inputs.size());
  CorrelationPlan plan{Voltages(options.inputs, reading, context)};
  const RecordingHeader& header = plan.voltages.header();
  const SignalShape& signals = header.shape;
  if (!placed) array = unplaced_array(signals.antennas);
  if (std::ssize(array.antennas) != signals.antennas) {
    reject_input(options.antennas,
                 fmt::format("it lists {} antennas, and the voltages hold {}, of {} polarisations "
                             "and {} bands; list each, or set --pols and --bands",
                             array.antennas.size(), signals.antennas, signals.pols, signals.bands));
  }
  const auto or_stem = [](const std::string& name, const std::filesystem::path& path) {
    return name.empty() ? printable(path.stem().string()) : name;
  };
  array.name = or_stem(header.pointing.telescope, placed ? options.antennas : "unknown");
  plan.layout = {.origin = "uvsplat correlate",
                 .array = std::move(array),
                 .field = or_stem(header.pointing.source, options.inputs.front()),
                 .centre = choose_centre(options, header.pointing),
                 .circular_feeds = options.circular_feeds,
                 .correlations = signals.pols * signals.pols};
  const std::vector<Antenna>& antennas = plan.layout.array.antennas;
  if (placed)
    plan.geometry.emplace(antennas, plan.layout.centre, header.start, options.ut1_less_utc_s);
  plan.tracks = placed && !options.no_tracking;
  if (!options.gains.empty()) {
    plan.gains = parse_gains(read_text_file(options.gains), options.gains.string(), antennas,
                             signals.pols, context);
  }
  plan_channels(options, plan, context);
  plan_times(options, plan, context);
  check_memory(plan.shape);
  if (header.frames.missing + header.frames.invalid > 0) {
    context.warning(fmt::format("{} frames are missing and {} invalid; they lower the weights",
                                header.frames.missing, header.frames.invalid));
  }
  return plan;
}

}  // namespace uvsplat
