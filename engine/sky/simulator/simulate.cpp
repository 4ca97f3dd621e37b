#include "engine/sky/simulator/simulate.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/sky/simulator/synthesis.hpp"
#include "engine/sky/simulator/writers.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

TrackLayout layout_of(const Simulation& simulation) {
  return {.origin = "uvsplat simulate",
          .array = simulation.array,
          .field = simulation.sky.name,
          .centre = simulation.centre,
          .band = simulation.band,
          .middle_time_s = simulation.transit_s,
          .interval_s = simulation.interval_s,
          .times = simulation.times,
          .rows = simulation.rows(),
          .circular_feeds = simulation.circular_feeds,
          .correlations = simulation.correlations};
}

/// The cross hands go between the parallel ones.
BulkVector<Complex> interleave(const SimulatedRows& rows) {
  BulkVector<Complex> values(2 * rows.value.size());
  for (std::size_t i = 0; i < rows.value.size(); i += hand_count) {
    values[2 * i] = rows.value[i];
    values[2 * i + 1] = rows.cross[i];
    values[2 * i + 2] = rows.cross[i + 1];
    values[2 * i + 3] = rows.value[i + 1];
  }
  return values;
}

TrackRows with_weights(SimulatedRows rows, float weight) {
  if (!rows.cross.empty()) rows.value = interleave(rows);
  BulkVector<float> weights(rows.value.size(), weight);
  return {std::move(rows.uvw_m),    std::move(rows.time_s),  std::move(rows.antenna1),
          std::move(rows.antenna2), std::move(rows.flagged), std::move(rows.value),
          std::move(weights)};
}

SimulationSummary start_summary(const Simulation& simulation, std::string_view format) {
  SimulationSummary summary{.format = std::string(format),
                            .observation = simulation.observation(),
                            .antennas = simulation.array.antennas.size(),
                            .components = simulation.sky.components.size(),
                            .times = simulation.times,
                            .channels = simulation.band.channels,
                            .rows = simulation.rows()};
  const double centre_hz = simulation.band.centre_hz;
  for (const SkyComponent& source : simulation.sky.components) {
    summary.total_flux_jy += source.flux_at(centre_hz, centre_hz);
  }
  return summary;
}

void count_rows(const SimulatedRows& rows, SimulationSummary& summary) {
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

  SimulationSummary summary = start_summary(simulation, file.format());
  Synthesis synthesis(simulation);
  const auto next_rows = [&]() -> std::optional<TrackRows> {
    context.progress("simulating", synthesis.fraction_done());
    std::optional<SimulatedRows> rows = synthesis.next();
    if (!rows) return {};
    count_rows(*rows, summary);
    return with_weights(std::move(*rows), simulation.weight());
  };
  file.write(layout_of(simulation), next_rows, "lower --times or --channels");
  summary.image_noise_jy =
      simulation.noise_jy / std::sqrt(hand_count * static_cast<double>(summary.samples));
  if (summary.flagged_rows > 0) {
    context.notice(fmt::format("{} of {} rows are flagged, because the field is below the horizon",
                               summary.flagged_rows, summary.rows));
  }
  return summary;
}

}  // namespace uvsplat
