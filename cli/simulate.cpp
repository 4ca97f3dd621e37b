#include "engine/sim/simulate.hpp"

#include <memory>

#include <fmt/core.h>

#include "cli/command.hpp"
#include "engine/core/error.hpp"
#include "engine/core/units.hpp"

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

void run(const SimulationOptions& options, const Invocation& invocation, Console& console) {
  if (invocation.arguments.size() != 1)
    throw UsageError("name one output, such as demo.ms or demo.uvfits");
  const std::string& output = invocation.arguments.front();
  const SimulationSummary made = write_simulation(output, options, console.context());
  console.result(
      summary_line("Array", fmt::format("{} antennas, baselines up to {:.4g} km", made.antennas,
                                        made.longest_baseline_m / 1000)) +
      summary_line("Sky", fmt::format("{} components, {} in all", made.components,
                                      format_flux(made.total_flux_jy))) +
      summary_line("Samples", fmt::format("{}, from {} times and {} channels about {}",
                                          made.samples, made.times, made.channels,
                                          format_frequency(made.observation.centre_frequency_hz))) +
      summary_line("Image noise", format_flux(made.image_noise_jy) + "/beam with natural weights") +
      summary_line("Wrote", output));
}

}  // namespace

Command simulate_command() {
  const auto options = std::make_shared<SimulationOptions>();
  SimulationOptions& set = *options;
  return {
      .name = "simulate",
      .summary = "Simulate an observation by earth-rotation synthesis",
      .arguments = "OUTPUT",
      .arguments_help = "NAME.ms for a Measurement Set, or NAME.uvfits",
      .groups = {{"Observation (defaults come from the preset)",
                  {{"preset", "NAME", "See below (default: demo)", store(set.preset)},
                   {"array", "NAME|FILE", "See below, or a file of antenna positions",
                    store(set.array)},
                   {"sky", "NAME|FILE", "See below, or a file of sources, or a FITS image",
                    store(set.sky)},
                   {"latitude", "ANGLE", "Of an array in east and north coordinates",
                    store(set.latitude_rad, parse_angle_rad)},
                   {"ra", "ANGLE", "The phase centre, such as 187.7deg",
                    store(set.ra_rad, parse_angle_rad)},
                   {"dec", "ANGLE", "The phase centre, such as -30deg",
                    store(set.dec_rad, parse_angle_rad)},
                   {"duration", "TIME", "Centred on transit, such as 8h",
                    store(set.duration_s, parse_duration_s)},
                   {"times", "N", "Time steps", store(set.times, to_integer)},
                   {"frequency", "FREQUENCY", "The band's middle, such as 1.4GHz",
                    store(set.frequency_hz, parse_frequency_hz)},
                   {"bandwidth", "FREQUENCY", "Such as 200MHz",
                    store(set.bandwidth_hz, parse_frequency_hz)},
                   {"channels", "N", "Channels across the band", store(set.channels, to_integer)},
                   {"feeds", "linear|circular", "Write all four correlations, not only XX and YY",
                    store(set.feeds)},
                   {"aterms", "FILE", "See the sky through these FITS screens of TEC or gains",
                    store(set.aterms)},
                   {"noise", "FLUX", "In each real and imaginary part, such as 10mJy",
                    store(set.noise_jy, parse_flux_jy)},
                   {"seed", "N", "For the noise (default: 0)", store(set.seed, to_seed)}}},
                 {"Output",
                  {{"format", "ms|uvfits", "Default: from the output's name", store(set.format)},
                   {"overwrite", "", "Replace an existing output", turn_on(set.overwrite)}}}},
      .examples = list_choices("Presets", simulation_presets()) +
                  list_choices("Arrays", builtin_arrays()) +
                  list_choices("Skies", builtin_skies()) +
                  "Example:\n  uvsplat simulate demo.ms --duration 2h --noise 50mJy",
      .run = [options](const Invocation& invocation, Console& console) {
        run(*options, invocation, console);
      }};
}

}  // namespace uvsplat::cli
