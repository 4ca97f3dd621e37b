#include "jobs/correlate/voltage_simulation.hpp"

#include <cmath>

#include <fmt/format.h>

#include "engine/core/calendar.hpp"
#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/text/text_file.hpp"
#include "engine/sky/simulator/writers.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_sources = 1000;

/// Voltages are many, so the defaults are a small observation and not the preset's.
SimulationOptions with_defaults(SimulationOptions options, bool mwa) {
  require(
      !options.times && !options.noise_jy && options.aterms.empty(),
      "--times, --noise and --aterms are for visibilities; voltages take --duration and --sefd");
  if (options.array.empty()) options.array = mwa ? "low96" : "y27-d";
  if (options.sky.empty()) options.sky = "point";
  options.times = 1;
  options.duration_s = options.duration_s.value_or(0.1);
  options.frequency_hz = options.frequency_hz.value_or(mwa ? 150e6 : 1.4e9);
  options.channels = options.channels.value_or(mwa ? 128 : 1);
  options.bandwidth_hz =
      options.bandwidth_hz.value_or(mwa ? 1e4 * static_cast<double>(*options.channels) : 4e6);
  return options;
}

SampleCoding choose_coding(const std::string& format, const VoltageSimulationOptions& options) {
  const int default_bits = format == "VDIF" ? 2 : format == "MWA" ? 4 : 8;
  const int bits = options.bits.value_or(default_bits);
  require(
      format == "VDIF" ? bits == 1 || bits == 2 || bits == 4 || bits == 8 : bits == default_bits,
      "--bits must be 1, 2, 4 or 8 for VDIF, 8 for DADA, and 4 for the MWA's format");
  require(format != "MWA" || !options.real, "the MWA's samples are complex; leave out --real");
  return {.bits = bits, .complex = !options.real, .twos_complement = format != "VDIF"};
}

void check_sky(const Sky& sky) {
  if (!sky.lines.empty()) throw UsageError("voltages hold no spectral line; choose another --sky");
  if (sky.components.size() > max_sources) {
    throw InputError(fmt::format("the sky {} has {} components; voltages take at most {}", sky.name,
                                 sky.components.size(), max_sources));
  }
  for (const SkyComponent& source : sky.components) {
    if (std::hypot(source.q_jy, source.u_jy, source.v_jy) <= source.flux_jy * (1 + 1e-9)) continue;
    throw InputError(
        fmt::format("the sky {} has a flux that is negative or less than its polarised part; no "
                    "voltage gives that",
                    sky.name));
  }
}

Pulse checked_pulse(Pulse pulse, double duration_s) {
  require(pulse.flux_jy > 0 || pulse == Pulse(), "give the pulse a flux, such as --pulse 20Jy");
  require(pulse.flux_jy <= 1e9, "--pulse must be at most 1e9Jy");
  require(pulse.dm >= 0 && pulse.dm <= 1e6, "--pulse-dm must be from 0 to 1e6");
  require(pulse.width_s > 0, "--pulse-width must be positive, such as 2ms");
  require(std::hypot(pulse.l, pulse.m) < 1, "--pulse-offset lies beyond the horizon");
  pulse.time_s = pulse.time_s.value_or(duration_s / 4);
  return pulse;
}

RecordingHeader plan_header(const std::string& format, const Simulation& simulation,
                            const VoltageSimulationOptions& options) {
  RecordingHeader header{
      .format = format,
      .coding = choose_coding(format, options),
      .shape = {static_cast<int>(simulation.array.antennas.size()), 2, simulation.band.channels},
      .frequency_hz = simulation.band.centre_hz,
      .bandwidth_hz = simulation.band.width_hz,
      .start = {std::llround(simulation.middle_time_s)},
      .pointing = {simulation.array.name, simulation.sky.name, simulation.centre}};
  const double samples = std::round(simulation.interval_s * header.sample_rate_hz());
  require(samples >= 1 && samples < 1e15 && header.band_hz() >= 1,
          "--duration and --bandwidth must give each band at least one sample, and under 1e15");
  header.samples = std::llround(samples);
  return header;
}

void check_room(const fs::path& path, const Simulation& simulation, const RecordingHeader& header) {
  const auto signals = static_cast<double>(header.shape.signals());
  check_disk_space(path,
                   signals * static_cast<double>(header.samples) * header.coding.sample_bits() / 8,
                   "lower --duration or --bandwidth");
  // Each signal holds a frame, and the samples by which its antenna is behind the foremost.
  const double reach_m =
      Tracking(simulation.array.antennas, simulation.centre, header.start).reach_m();
  const double bytes = signals * (16384 + 4 * reach_m / light_speed_m_s * header.sample_rate_hz());
  if (signals <= max_signals && bytes <= static_cast<double>(host_memory_bytes())) return;
  throw ResourceError(fmt::format("{} signals need {} of memory; lower --channels or --bandwidth",
                                  signals, format_bytes(bytes)));
}

/// A quote within it is doubled, as in CSV.
std::string quoted_cell(std::string_view text) {
  std::string cell = "\"";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string antenna_text(const Array& array) {
  std::string text = "name x y z\n";
  for (const auto& [name, position, diameter_m] : array.antennas)
    text += fmt::format("{} {:.6f}\n", quoted_cell(name), fmt::join(position, " "));
  return text;
}

std::string gain_text(const Simulation& simulation, const SkyVoltages& sky) {
  const std::string_view feeds = simulation.circular_feeds ? "RL" : "XY";
  std::string text = "antenna pol amplitude\n";
  for (const Antenna& antenna : simulation.array.antennas) {
    for (int pol = 0; pol < 2; ++pol)
      text += fmt::format("{} {} {:.9f}\n", quoted_cell(antenna.name), feeds[pol], sky.gain(pol));
  }
  return text;
}

std::string config_text(const Simulation& simulation, const RecordingHeader& header,
                        const fs::path& antennas, const fs::path& gains) {
  return fmt::format(
      "antennas = {}\ngains = {}\ninput-format = {}\nbands = {}\nfeeds = {}\n"
      "frequency = {}Hz\nbandwidth = {}Hz\nra = {}rad\ndec = {}rad\n{}",
      quoted_text(antennas.string()), quoted_text(gains.string()), lower_case(header.format),
      header.shape.bands, simulation.circular_feeds ? "circular" : "linear", header.frequency_hz,
      header.bandwidth_hz, simulation.centre.ra_rad, simulation.centre.dec_rad,
      header.format == "MWA" ? fmt::format("start = {}\n", iso_time(header.start.mjd_s())) : "");
}

}  // namespace

std::string voltage_format(const fs::path& path, const SimulationOptions& options) {
  const std::string name =
      lower_case(options.format.empty() ? path.extension().string() : "." + options.format);
  if (name == ".vdif") return "VDIF";
  if (name == ".dada") return "DADA";
  return name == ".dat" || name == ".mwa" ? "MWA" : "";
}

VoltageSimulationSummary simulate_voltages(const fs::path& path, const SimulationOptions& observing,
                                           const VoltageSimulationOptions& options,
                                           const RunContext& context) {
  const std::string format = voltage_format(path, observing);
  const auto beside = [&](const char* ending) {
    return fs::path(path).replace_extension() += ending;
  };
  const std::vector side_files{beside("-antennas.txt"), beside("-gains.txt"), beside(".cfg")};
  for (const fs::path& output : {path, side_files[0], side_files[1], side_files[2]}) {
    check_not_an_input(output, observing);
    check_replacement(output, observing.overwrite);
    check_writable(output);
  }
  require(options.sefd_jy >= 1e-6 && options.sefd_jy <= 1e9, "--sefd must be from 1uJy to 1e9Jy");
  Simulation simulation = plan_simulation(with_defaults(observing, format == "MWA"), context);
  check_sky(simulation.sky);
  std::erase_if(simulation.sky.components,
                [](const SkyComponent& one) { return one.flux_jy == 0; });
  const Pulse pulse = checked_pulse(options.pulse, simulation.interval_s);
  const RecordingHeader wanted = plan_header(format, simulation, options);
  check_room(path, simulation, wanted);

  VoltageWriter writer(path, wanted);
  const RecordingHeader& header = writer.header();
  SkyVoltages sky(simulation, header, options.sefd_jy, pulse);
  SignalCodes codes(header.shape.signals());
  while (!writer.full()) {
    context.progress("simulating", writer.fraction_written());
    sky.extend(codes);
    writer.write(codes);
  }
  write_text_file(side_files[0], antenna_text(simulation.array));
  write_text_file(side_files[1], gain_text(simulation, sky));
  write_text_file(side_files[2], config_text(simulation, header, side_files[0], side_files[1]));
  writer.commit();
  const double products = 4.0 * static_cast<double>(simulation.baselines()) *
                          simulation.interval_s * header.bandwidth_hz;
  return {header, options.sefd_jy / std::sqrt(products), side_files};
}

}  // namespace uvsplat
