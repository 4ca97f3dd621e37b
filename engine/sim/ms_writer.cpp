#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/io/output_file.hpp"
#include "engine/sim/ms_tables.hpp"
#include "engine/sim/writers.hpp"

namespace uvsplat {
namespace {

MsLayout layout_of(const Simulation& simulation) {
  MsLayout layout{.telescope = simulation.array.name,
                  .diameter_m = simulation.array.diameter_m,
                  .field = simulation.sky.name,
                  .ra_rad = simulation.centre.ra_rad,
                  .dec_rad = simulation.centre.dec_rad,
                  .frequency_hz = simulation.band.frequencies_hz(),
                  .channel_width_hz = simulation.band.step_hz(),
                  .middle_time_s = simulation.transit_s,
                  .duration_s = simulation.interval_s * simulation.times,
                  .interval_s = simulation.interval_s,
                  .weight = simulation.weight(),
                  .circular_feeds = simulation.circular_feeds,
                  .correlations = simulation.correlations};
  for (const Antenna& antenna : simulation.array.antennas) {
    layout.antenna_names.push_back(antenna.name);
    layout.antenna_positions_m.push_back(antenna.position_m);
  }
  return layout;
}

/// A Measurement Set has the cross hands between the parallel ones.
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

}  // namespace

void write_measurement_set(const std::filesystem::path& path, const Simulation& simulation,
                           const RowSupplier& next_rows) {
  OutputFile output(path, OutputKind::directory);
  std::optional<SimulatedRows> rows;
  const auto next = [&]() -> std::optional<MsRows> {
    rows = next_rows();
    if (!rows) return {};
    if (!rows->cross.empty()) rows->value = interleave(*rows);
    MsRows result{
        {}, rows->time_s, rows->antenna1, rows->antenna2, rows->flagged, rows->value.data()};
    for (const Uvw& uvw : rows->uvw_m) result.uvw_m.push_back({uvw.u, uvw.v, uvw.w});
    return result;
  };
  if (const auto error = write_ms_tables(output.temporary_path(), layout_of(simulation), next)) {
    throw ResourceError(fmt::format(
        "cannot write {}: the disk may be full (casacore: {}); free some space or write elsewhere",
        path.string(), *error));
  }
  output.commit();
}

}  // namespace uvsplat
