#include "engine/sky/simulator/simulate.hpp"

#include <memory>

#include <fmt/core.h>

#include "cli/command.hpp"
#include "engine/core/calendar.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/sky/simulator/builtins.hpp"
#include "engine/spectral/rest_frequencies.hpp"
#include "jobs/correlate/voltage_simulation.hpp"

namespace uvsplat::cli {
namespace {

template <class Choices>
std::string list_choices(std::string_view title, const Choices& choices) {
  std::string text = fmt::format("{}:\n", title);
  for (const auto& choice : choices)
    text += fmt::format("  {:<14}{}\n", choice.name, choice.description);
  return text + "\n";
}

std::uint64_t to_seed(std::string_view text) {
  const int seed = to_integer(text);
  if (seed < 0) throw UsageError("the seed must not be negative");
  return seed;
}

/// Six words for each burst, or "none".
std::vector<Burst> to_bursts(std::string_view text) {
  constexpr std::size_t each = 6;
  std::vector<Burst> bursts;
  if (text == "none") return bursts;
  const auto words = to_words(text, 1, text.size());
  if (words.size() % each != 0)
    throw UsageError("a burst takes six values, like --burst 0.6s 300 5ms 1Jy 10amin -6amin");
  for (std::size_t i = 0; i < words.size(); i += each) {
    bursts.push_back({parse_duration_s(words[i]), to_number(words[i + 1]),
                      parse_duration_s(words[i + 2]), parse_flux_jy(words[i + 3]),
                      parse_angle_rad(words[i + 4]), parse_angle_rad(words[i + 5])});
  }
  return bursts;
}

bool continues_burst(const std::vector<std::string>& so_far, std::string_view next) {
  return so_far.front() != "none" && words_up_to(6)(so_far, next);
}

FlagGroup voltage_flags(VoltageSimulationOptions& set) {
  Pulse& pulse = set.pulse;
  const auto place = [&pulse](const std::string& text) {
    const std::vector<std::string> words = to_words(text, 2, 2);
    pulse.l = parse_angle_rad(words[0]);
    pulse.m = parse_angle_rad(words[1]);
  };
  return {
      "Voltages (--channels are the recorded bands)",
      {{"bits", "N", "For VDIF: 1, 2, 4 or 8 (default: 2)", store(set.bits, to_integer)},
       {"real", "", "Real samples, at twice the bandwidth", turn_on(set.real)},
       {"sefd", "FLUX", "Each receiver's noise (default: 100Jy)",
        store(set.sefd_jy, parse_flux_jy)},
       {"pulse", "FLUX", "Add a dispersed pulse this bright", store(pulse.flux_jy, parse_flux_jy)},
       {"pulse-dm", "DM", "In pc/cm^3 (default: 0)", store(pulse.dm, to_number)},
       {"pulse-time", "TIME", "Its middle, at the top of the band (default: a quarter in)",
        store(pulse.time_s, parse_duration_s)},
       {"pulse-width", "TIME", "Default: 1ms", store(pulse.width_s, parse_duration_s)},
       {"pulse-offset", "EAST NORTH", "From the phase centre, such as 2amin -1amin", place,
        words_up_to(2)}}};
}

std::string voltage_summary(const std::string& output, const VoltageSimulationSummary& made) {
  const RecordingHeader& header = made.header;
  std::string written = output;
  for (const auto& path : made.side_files) written += ", " + path.string();
  return summary_line("Voltages", "{}, {}, from {} antennas", header.format,
                      header.coding.describe(), header.shape.antennas) +
         summary_line("Samples", "{} in each band, at {}", header.samples,
                      format_frequency(header.sample_rate_hz())) +
         summary_line("Image noise", format_flux(made.image_noise_jy) + "/beam before quantising") +
         summary_line("Wrote", written) +
         summary_line("Next", "uvsplat correlate {} --config {}", shell_quoted(output),
                      shell_quoted(made.side_files.back().string()));
}

void run_simulate(const SimulationOptions& options, const VoltageSimulationOptions& voltages,
                  const Invocation& invocation, Console& console) {
  if (invocation.arguments.size() != 1)
    throw UsageError("name one output, such as demo.ms or demo.uvfits");
  const std::string& output = invocation.arguments.front();
  if (!voltage_format(output, options).empty()) {
    require(!options.date_s && !options.rest_hz && !options.descending,
            "--date, --descending and --rest-frequency are for visibilities; leave them out");
    require(options.gain_errors == GainErrors(),
            "--phase-errors and --amplitude-errors are for visibilities; leave them out");
    if (options.bursts) throw UsageError("--burst is for visibilities; give voltages a --pulse");
    console.result(
        voltage_summary(output, simulate_voltages(output, options, voltages, console.context())));
    return;
  }
  if (voltages != VoltageSimulationOptions())
    throw UsageError(
        "--bits, --real, --sefd and --pulse are for voltages; write NAME.vdif, NAME.dada or "
        "NAME.dat");
  const SimulationSummary made = write_simulation(output, options, console.context());
  console.result(
      summary_line("Array", "{} antennas, baselines up to {:.4g} km", made.antennas,
                   made.longest_baseline_m / 1000) +
      summary_line("Sky", "{}, {} in all", counted(made.components, "component"),
                   format_flux(made.total_flux_jy)) +
      summary_line("Samples", "{}, from {} and {} about {}", made.samples,
                   counted(made.times, "time"), counted(made.channels, "channel"),
                   format_frequency(made.observation.centre_frequency_hz)) +
      summary_line("Image noise", format_flux(made.image_noise_jy) + "/beam with natural weights") +
      summary_line("Wrote", output));
}

}  // namespace

Command simulate_command() {
  const auto options = std::make_shared<SimulationOptions>();
  const auto voltages = std::make_shared<VoltageSimulationOptions>();
  SimulationOptions& set = *options;
  return {
      .name = "simulate",
      .summary = "Simulate an observation by earth-rotation synthesis",
      .arguments = "OUTPUT",
      .arguments_help = "NAME.ms or NAME.uvfits; for voltages, NAME.vdif, NAME.dada or NAME.dat",
      .groups =
          {{"Observation (defaults come from the preset)",
            {{"preset", "NAME", "See below (default: demo)", store(set.preset)},
             {"array", "NAME|FILE", "See below, or a file of antenna positions", store(set.array)},
             {"sky", "NAME|FILE", "See below, or a file of sources, or a FITS image",
              store(set.sky)},
             {"latitude", "ANGLE", "Of an array in east and north coordinates",
              store(set.latitude_rad, parse_angle_rad)},
             {"ra", "ANGLE", "The phase centre, such as 187.7deg or 12h30m49s",
              store(set.ra_rad, parse_right_ascension_rad)},
             {"dec", "ANGLE", "The phase centre, such as -30deg",
              store(set.dec_rad, parse_declination_rad)},
             {"duration", "TIME", "Centred on transit, such as 8h",
              store(set.duration_s, parse_duration_s)},
             {"date", "YYYY-MM-DD", "Of that transit (default: 2000-01-02)",
              store(set.date_s, parse_date_s)},
             {"times", "N", "Time steps", store(set.times, to_integer)},
             {"frequency", "FREQUENCY", "The band's middle, such as 1.4GHz",
              store(set.frequency_hz, parse_frequency_hz)},
             {"bandwidth", "FREQUENCY", "Such as 200MHz",
              store(set.bandwidth_hz, parse_frequency_hz)},
             {"channels", "N", "Channels across the band", store(set.channels, to_integer)},
             {"descending", "", "Store them from the highest down", turn_on(set.descending)},
             {"rest-frequency", "FREQUENCY|LINE",
              "For the file, and the line of rotating-disc (default: HI)",
              store(set.rest_hz, parse_rest_frequency_hz)},
             {"feeds", "linear|circular", "Write all four correlations, not only XX and YY",
              store(set.feeds)},
             {"aterms", "FILE", "See the sky through these FITS screens of TEC or gains",
              store(set.aterms)},
             {"burst", "TIME DM WIDTH FLUX EAST NORTH",
              "A dispersed pulse, such as 0.6s 300 5ms 1Jy 10amin -6amin; or none",
              store(set.bursts, to_bursts), continues_burst},
             {"noise", "FLUX", "In each real and imaginary part, such as 10mJy",
              store(set.noise_jy, parse_flux_jy)},
             {"phase-errors", "ANGLE", "The rms of each antenna's drifting phase, such as 40deg",
              store(set.gain_errors.phase_rad, parse_angle_rad)},
             {"amplitude-errors", "SHARE",
              "The rms of each antenna's drifting amplitude, such as 0.1",
              store(set.gain_errors.amplitude, to_number)},
             {"seed", "N", "For the noise and those errors (default: 0)",
              store(set.seed, to_seed)}}},
           voltage_flags(*voltages),
           {"Output",
            {{"format", "NAME", "ms, uvfits, vdif, dada or mwa (default: from the output's name)",
              store(set.format)},
             {"overwrite", "", "Replace an existing output", turn_on(set.overwrite)}}}},
      .examples = list_choices("Presets", simulation_presets()) +
                  list_choices("Arrays", builtin_arrays()) +
                  list_choices("Skies", builtin_skies()) +
                  "Example:\n  uvsplat simulate demo.ms --duration 2h --noise 50mJy",
      .run = [options, voltages](const Invocation& invocation, Console& console) {
        run_simulate(*options, *voltages, invocation, console);
      }};
}

}  // namespace uvsplat::cli
