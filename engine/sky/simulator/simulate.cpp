#include "engine/sky/simulator/simulate.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/sky/simulator/synthesis.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

SimulationSummary start_summary(const Simulation& simulation) {
  SimulationSummary summary{.observation = simulation.observation(),
                            .antennas = simulation.array.antennas.size(),
                            .components = simulation.sky.components.size(),
                            .times = simulation.times,
                            .channels = simulation.band.channels};
  const double centre_hz = simulation.band.centre_hz;
  for (const SkyComponent& source : simulation.sky.components) {
    summary.total_flux_jy += source.flux_at(centre_hz, centre_hz);
  }
  return summary;
}

void count_rows(const TrackRows& rows, SimulationSummary& summary) {
  for (std::size_t row = 0; row < rows.size(); ++row) {
    if (rows.flagged[row]) {
      ++summary.flagged_rows;
      continue;
    }
    summary.samples += summary.channels;
    summary.longest_baseline_m =
        std::max(summary.longest_baseline_m, std::hypot(rows.uvw_m[row].u, rows.uvw_m[row].v));
  }
}

}  // namespace

void check_not_an_input(const fs::path& path, const SimulationOptions& options) {
  std::error_code ignored;
  if (fs::equivalent(path, options.sky, ignored) || fs::equivalent(path, options.array, ignored)) {
    throw UsageError(fmt::format("{} is also the --sky or --array file; choose another output name",
                                 path.string()));
  }
}

SimulationSummary write_simulation(const fs::path& path, const SimulationOptions& options,
                                   const RunContext& context) {
  check_not_an_input(path, options);
  const TrackFile file(path, options.format, options.overwrite);
  const Simulation simulation = plan_simulation(options, context);

  SimulationSummary summary = start_summary(simulation);
  Synthesis synthesis(simulation);
  const auto next_rows = [&]() -> std::optional<TrackRows> {
    context.progress("simulating", synthesis.fraction_done());
    std::optional<TrackRows> rows = synthesis.next();
    if (!rows) return {};
    count_rows(*rows, summary);
    rows->weight.assign(rows->value.size(), simulation.weight());
    return rows;
  };
  file.write(simulation, next_rows, "lower --times or --channels");
  summary.image_noise_jy =
      simulation.noise_jy / std::sqrt(hand_count * static_cast<double>(summary.samples));
  if (summary.flagged_rows > 0) {
    context.notice(fmt::format("{} of {} rows are flagged, because the field is below the horizon",
                               summary.flagged_rows, simulation.rows));
  }
  return summary;
}

}  // namespace uvsplat
