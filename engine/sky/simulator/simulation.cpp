#include "engine/sky/simulator/simulation.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/text/text_file.hpp"
#include "engine/sky/jones_screens.hpp"
#include "engine/sky/simulator/builtins.hpp"
#include "engine/sky/simulator/synthesis.hpp"
#include "engine/spectral/rest_frequencies.hpp"

namespace uvsplat {
namespace {

constexpr std::int64_t max_times = 100'000'000;
constexpr std::int64_t max_channels = 262'144;
constexpr double right_angle_rad = pi / 2 * (1 + 1e-15);
/// Keeps every sum of a sky within float32.
constexpr double brightest_sky_jy = 1e30;

/// NaN is never within the limits.
bool within(double value, double lowest, double highest) {
  return value >= lowest && value <= highest;
}

void require(bool holds, std::string_view flag, const auto& value, std::string_view rule) {
  if (!holds) throw UsageError(fmt::format("{} is {}, but must be {}", flag, value, rule));
}

int checked_count(std::int64_t count, std::string_view flag, std::int64_t max) {
  require(count >= 1 && count <= max, flag, count, fmt::format("from 1 to {}", max));
  return static_cast<int>(count);
}

double checked_latitude(double radians, std::string_view flag) {
  require(std::abs(radians) <= right_angle_rad, flag, format_angle(radians),
          "from -90deg to 90deg");
  return radians;
}

Band plan_band(const SimulationOptions& options, const SimulationPreset& preset) {
  // A line's band follows its rest frequency.
  const bool follows_line = options.rest_hz && preset.sky == rotating_disc_name;
  const double centre = options.frequency_hz.value_or(
      preset.frequency_hz * (follows_line ? *options.rest_hz / parse_rest_frequency_hz("HI") : 1));
  require(within(centre, 1e3, 1e15), "--frequency", format_frequency(centre),
          "from 1kHz to 1e6GHz");
  // A new frequency keeps the preset's fractional bandwidth, so that the band always fits.
  const double width =
      options.bandwidth_hz.value_or(preset.bandwidth_hz * (centre / preset.frequency_hz));
  require(width > 0 && width < 2 * centre, "--bandwidth", format_frequency(width),
          fmt::format("positive, and under twice --frequency ({})", format_frequency(centre)));
  return {centre, width,
          checked_count(options.channels.value_or(preset.channels), "--channels", max_channels)};
}

Array plan_array(const SimulationOptions& options, const SimulationPreset& preset,
                 const RunContext& context) {
  const std::string name = options.array.empty() ? std::string(preset.array) : options.array;
  const Builtin* builtin = find_builtin_array(name);
  const Builtin& model = builtin ? *builtin : *find_builtin_array(preset.array);
  Site site = model.site;
  site.latitude_rad =
      checked_latitude(options.latitude_rad.value_or(site.latitude_rad), "--latitude");
  AntennaList list =
      parse_antennas(builtin ? std::string(*builtin->text) : read_text_file(name), name, context);
  if (list.geocentric && options.latitude_rad) {
    throw UsageError(fmt::format(
        "--latitude cannot move {}, whose positions are geocentric; leave it out", name));
  }
  if (!list.geocentric && !builtin && !options.latitude_rad) {
    context.notice(fmt::format("Placing {} at latitude {}; --latitude changes that", name,
                               format_angle(site.latitude_rad)));
  }
  Array array = place_array(std::move(list), site);
  array.name =
      builtin ? std::string(builtin->name) : printable(std::filesystem::path(name).stem().string());
  for (Antenna& antenna : array.antennas) {
    if (antenna.diameter_m == 0) antenna.diameter_m = model.diameter_m;
  }
  return array;
}

SkyDirection plan_centre(const SimulationOptions& options, const SimulationPreset& preset,
                         const Simulation& simulation) {
  // The preset's field follows the array into either hemisphere.
  const SkyDirection default_centre = simulation.sky.centre.value_or(SkyDirection{
      preset.ra_rad, std::copysign(preset.dec_rad, simulation.array.site.latitude_rad)});
  const double ra = options.ra_rad.value_or(default_centre.ra_rad);
  require(std::abs(ra) <= 4 * right_angle_rad, "--ra", format_angle(ra), "from -360deg to 360deg");
  return {ra - 2 * pi * std::floor(ra / (2 * pi)),
          checked_latitude(options.dec_rad.value_or(default_centre.dec_rad), "--dec")};
}

void plan_feeds(const std::string& asked, Simulation& simulation) {
  const std::string feeds = lower_case(asked);
  if (!feeds.empty() && feeds != "linear" && feeds != "circular") {
    throw UsageError(
        fmt::format("--feeds '{}' is unknown; choose linear or circular", printable(asked)));
  }
  simulation.circular_feeds = feeds == "circular";
  if (!feeds.empty() || std::ranges::any_of(simulation.sky.components, &SkyComponent::polarised))
    simulation.correlations = 4;
}

void check_brightness(const Sky& sky, const Band& band) {
  double total = 0;
  for (SkyComponent source : sky.components) {
    source.flux_jy = std::abs(source.flux_jy) + std::abs(source.q_jy) + std::abs(source.u_jy) +
                     std::abs(source.v_jy);
    const int brightest = source.spectral_index > 0 ? band.channels - 1 : 0;
    total += source.flux_at(band.frequency_hz(brightest), band.centre_hz);
  }
  if (within(total, 0, brightest_sky_jy)) return;
  throw InputError(
      fmt::format("the sky {} is too bright to store; check its fluxes and spectra", sky.name));
}

std::vector<Burst> plan_bursts(const SimulationOptions& options, const SimulationPreset& preset) {
  if (!options.bursts) return preset.burst ? std::vector{*preset.burst} : std::vector<Burst>();
  for (const Burst& burst : *options.bursts) {
    require(within(burst.dm, 0, 1e6), "--burst's DM", burst.dm, "from 0 to 1e6");
    require(burst.width_s > 0, "--burst's width", format_duration(burst.width_s), "positive");
    require(within(burst.flux_jy, 0, 1e9), "--burst's flux", format_flux(burst.flux_jy),
            "from 0 to 1e9Jy");
    require(std::hypot(burst.l, burst.m) < 1, "--burst's offset",
            format_angle(std::hypot(burst.l, burst.m)), "less than 1rad");
  }
  return *options.bursts;
}

void plan_line(const SimulationOptions& options, Simulation& simulation) {
  const bool has_line = !simulation.sky.lines.empty();
  simulation.rest_hz = options.rest_hz.value_or(has_line ? parse_rest_frequency_hz("HI") : 0);
  if (has_line && !options.aterms.empty())
    throw UsageError("--aterms does not act on a spectral line; choose another --sky");
}

void check_horizon(const Simulation& simulation) {
  for (int step = 0; step < simulation.times; ++step) {
    // From transit onwards, where the answer usually is.
    const auto views =
        view_from_antennas(simulation, (step + simulation.times / 2) % simulation.times);
    if (std::ranges::count(views, true, &AntennaView::above_horizon) >= 2) return;
  }
  throw UsageError(fmt::format(
      "at --dec {} no two antennas of {}, at latitude {}, ever see the field together; choose a "
      "declination nearer that latitude, or more --times",
      format_angle(simulation.centre.dec_rad), simulation.array.name,
      format_angle(simulation.array.site.latitude_rad)));
}

void plan_screens(const std::filesystem::path& path, Simulation& simulation) {
  simulation.screens = std::make_shared<JonesScreens>(
      read_jones_screens(path, simulation.centre, simulation.circular_feeds));
  const JonesScreens& screens = *simulation.screens;
  screens.check_antenna(static_cast<int>(simulation.array.antennas.size() - 1));
  for (const int step : {0, simulation.times - 1}) screens.check_time(simulation.time_s(step));
  for (const int channel : {0, simulation.band.channels - 1})
    screens.check_frequency(simulation.band.frequency_hz(channel));
  for (const SkyComponent& source : simulation.sky.components)
    screens.check_direction(source.l, source.m, "a source");
}

}  // namespace

Observation Simulation::observation() const {
  return {.telescope = array.name,
          .object = sky.name,
          .phase_centre = centre,
          .spectral_frame = "TOPOCENT",
          .start_time_s = time_s(0),
          .centre_frequency_hz = band.centre_hz,
          .bandwidth_hz = band.width_hz,
          .line = {rest_hz}};
}

Simulation plan_simulation(const SimulationOptions& options, const RunContext& context) {
  const SimulationPreset& preset = find_simulation_preset(options.preset);
  Simulation simulation;
  simulation.origin = "uvsplat simulate";
  simulation.band = plan_band(options, preset);
  simulation.times = checked_count(options.times.value_or(preset.times), "--times", max_times);
  simulation.noise_jy = options.noise_jy.value_or(preset.noise_jy);
  simulation.seed = options.seed;
  const auto [phase_rad, amplitude] = simulation.gain_errors = options.gain_errors;
  require(within(phase_rad, 0, 100), "--phase-errors", format_angle(phase_rad), "from 0 to 100rad");
  require(within(amplitude, 0, 1), "--amplitude-errors", amplitude, "from 0 to 1");
  const double duration = options.duration_s.value_or(preset.duration_s);
  require(within(duration, 1e-3, 8760 * 3600), "--duration", format_duration(duration),
          "from 1ms to 8760h");
  simulation.interval_s = duration / simulation.times;
  require(simulation.noise_jy == 0 || within(simulation.noise_jy, 1e-9, 1e9), "--noise",
          format_flux(simulation.noise_jy), "0, or from 1e-9Jy to 1e9Jy");

  simulation.array = plan_array(options, preset, context);
  simulation.rows = simulation.baselines() * simulation.times;
  simulation.sky = load_sky(options.sky.empty() ? std::string(preset.sky) : options.sky, context);
  simulation.field = simulation.sky.name;
  check_brightness(simulation.sky, simulation.band);
  simulation.bursts = plan_bursts(options, preset);
  plan_feeds(options.feeds, simulation);
  simulation.centre = plan_centre(options, preset, simulation);
  simulation.middle_time_s = transit_time_s(simulation.centre.ra_rad, simulation.array.site,
                                            options.date_s.value_or(j2000_s + day_s));
  simulation.descending = options.descending;
  plan_line(options, simulation);
  check_horizon(simulation);
  if (!options.aterms.empty()) plan_screens(options.aterms, simulation);
  return simulation;
}

}  // namespace uvsplat
