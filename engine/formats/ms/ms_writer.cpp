#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/formats/ms/ms_tables.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/sky/simulator/writers.hpp"

namespace uvsplat {
namespace {

MsLayout ms_layout(const TrackLayout& layout) {
  MsLayout result{.origin = layout.origin,
                  .telescope = layout.array.name,
                  .field = layout.field,
                  .ra_rad = layout.centre.ra_rad,
                  .dec_rad = layout.centre.dec_rad,
                  .frequency_hz = layout.band.frequencies_hz(),
                  .channel_width_hz = layout.band.step_hz(),
                  .middle_time_s = layout.middle_time_s,
                  .duration_s = layout.interval_s * layout.times,
                  .interval_s = layout.interval_s,

                  .circular_feeds = layout.circular_feeds,
                  .correlations = layout.correlations};
  for (const Antenna& antenna : layout.array.antennas) {
    result.antenna_names.push_back(antenna.name);
    result.antenna_positions_m.push_back(antenna.position_m);
    result.antenna_diameters_m.push_back(antenna.diameter_m);
  }
  return result;
}

}  // namespace

void write_measurement_set(const std::filesystem::path& path, const TrackLayout& layout,
                           const RowSupplier& next_rows) {
  OutputFile output(path, OutputKind::directory);
  // casacore cannot make it in a folder with $ in its name. If this fails, so does casacore.
  std::error_code ignored;
  std::filesystem::create_directory(output.temporary_path(), ignored);
  std::optional<TrackRows> rows;
  const auto next = [&]() -> std::optional<MsRows> {
    rows = next_rows();
    if (!rows) return {};

    MsRows result{{},
                  rows->time_s,
                  rows->antenna1,
                  rows->antenna2,
                  rows->flagged,
                  rows->value.data(),
                  rows->weight.data()};
    for (const Uvw& uvw : rows->uvw_m) result.uvw_m.push_back({uvw.u, uvw.v, uvw.w});
    return result;
  };
  if (const auto error = write_ms_tables(output.temporary_path(), ms_layout(layout), next)) {
    throw ResourceError(fmt::format(
        "cannot write {}: the disk may be full (casacore: {}); free some space or write elsewhere",
        path.string(), *error));
  }
  output.commit();
}

}  // namespace uvsplat
