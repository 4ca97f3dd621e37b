#include "engine/formats/ms/pointing_table.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include <erfa.h>
#include <erfam.h>

#include "engine/core/calendar.hpp"
#include "engine/core/celestial.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/datasets/casa_frames.hpp"
#include "engine/formats/ms/table_cells.hpp"

namespace uvsplat {
namespace {

using casacore::Table;

constexpr double sky_error_rad = 0.5 * arcsec_rad;
/// UT1, which the set does not give.
constexpr double clock_error_rad = 15 * arcsec_rad;
/// At an elevation of 45°. Writers differ on whether their angles include it.
constexpr double refraction_rad = 60 * arcsec_rad;
/// Writers differ on whether plain AZEL is about the geodetic or the geocentric zenith.
constexpr double zenith_error_rad = 720 * arcsec_rad;

struct NearRow {
  std::size_t row = 0;
  std::pair<double, double> misfit_s;  ///< How far outside its interval, and that interval.
};

/// For each time, and then for each antenna.
using NearRows = std::map<double, std::map<int, NearRow>>;

NearRows find_rows(const Table& table, std::span<const double> times_s, bool several_fields) {
  constexpr std::size_t block_rows = 1 << 16;
  constexpr double slack_s = 1;
  constexpr double for_ever_s = 1e8;
  NearRows near;
  for (const double time_s : times_s) {
    if (std::isfinite(time_s)) near[time_s];
  }
  const casacore::ScalarColumn<int> antennas(table, "ANTENNA_ID");
  for (std::size_t first = 0; first < table.nrow(); first += block_rows) {
    const std::size_t count = std::min<std::size_t>(block_rows, table.nrow() - first);
    const std::vector<double> middles_s = scalar_cells<double>(table, "TIME", first, count);
    const std::vector<double> lengths_s = scalar_cells<double>(table, "INTERVAL", first, count);
    for (std::size_t i = 0; i < count; ++i) {
      if (several_fields && lengths_s[i] >= for_ever_s) continue;
      const double half_s = std::max(lengths_s[i] / 2, 0.0);
      // As in casacore, a row without an interval holds at any time.
      const double reach_s = half_s > 0 || several_fields ? half_s + slack_s : INFINITY;
      for (auto at = near.lower_bound(middles_s[i] - reach_s);
           at != near.end() && at->first <= middles_s[i] + reach_s; ++at) {
        const NearRow row{first + i,
                          {std::max(std::abs(at->first - middles_s[i]) - half_s, 0.0), half_s}};
        NearRow& best = at->second.try_emplace(antennas(row.row), row).first->second;
        if (row.misfit_s < best.misfit_s) best = row;
      }
    }
  }
  return near;
}

std::optional<SkyDirection> from_horizon(double azimuth_rad, double elevation_rad, double time_s,
                                         std::array<double, 3> position_m) {
  double longitude_rad = 0;
  double latitude_rad = 0;
  double height_m = 0;
  eraGc2gd(ERFA_WGS84, position_m.data(), &longitude_rad, &latitude_rad, &height_m);
  if (!(std::abs(height_m) < 1e5)) return {};
  double hour_angle_rad = 0;
  double dec_rad = 0;
  eraAe2hd(azimuth_rad, elevation_rad, latitude_rad, &hour_angle_rad, &dec_rad);
  return casa_direction(sidereal_time_rad(time_s) + longitude_rad - hour_angle_rad, dec_rad, "APP",
                        time_s);
}

std::optional<RecordedPointing> read_row(const Table& table, std::size_t row, double time_s,
                                         const Station& station) {
  const DirectionCell cell(table, "DIRECTION", row, "TIME_ORIGIN");
  if (!cell.moves()) time_s = scalar_cell<double>(table, "TIME", row);
  const auto [longitude, latitude] = cell.at(time_s);
  // The pole is casacore's default direction, which ASKAP and pyuvdata leave there.
  const bool is_default = longitude == 0 && std::abs(latitude - pi / 2) < 1e-6;
  if (cell.is_unset() || is_default || !std::isfinite(longitude + latitude)) return {};
  const std::string frame = lower_case(cell.frame);
  const bool horizontal = frame == "azelgeo" || frame == "azel";
  const auto direction = horizontal ? from_horizon(longitude, latitude, time_s, station.position_m)
                                    : casa_direction(longitude, latitude, frame, time_s);
  if (!direction) return {};
  if (!horizontal) return RecordedPointing{in_j2000(*direction), sky_error_rad};
  return RecordedPointing{in_j2000(*direction), clock_error_rad +
                                                    refraction_rad / std::abs(std::tan(latitude)) +
                                                    (frame == "azel" ? zenith_error_rad : 0)};
}

/// The one that lies closest to half of the others, with that distance added to its error.
std::optional<RecordedPointing> median_of(const std::vector<RecordedPointing>& pointings) {
  std::optional<RecordedPointing> best;
  std::vector<double> distances(pointings.size());
  for (const RecordedPointing& one : pointings) {
    std::ranges::transform(pointings, distances.begin(), [&](const RecordedPointing& other) {
      return separation_rad(one.direction, other.direction);
    });
    const auto middle = distances.begin() + std::ssize(distances) / 2;
    std::ranges::nth_element(distances, middle);
    if (!best || one.error_rad + *middle < best->error_rad)
      best = {one.direction, one.error_rad + *middle};
  }
  return best;
}

}  // namespace

std::vector<std::optional<RecordedPointing>> read_pointings(const Table& table,
                                                            std::span<const double> times_s,
                                                            std::span<const Station> stations,
                                                            bool several_fields) {
  constexpr std::size_t max_antennas = 15;
  std::vector<std::optional<RecordedPointing>> medians(times_s.size());
  if (table.isNull() || table.nrow() == 0) return medians;
  const NearRows near = find_rows(table, times_s, several_fields);
  for (std::size_t i = 0; i < times_s.size(); ++i) {
    if (!std::isfinite(times_s[i])) continue;
    std::vector<RecordedPointing> pointings;
    for (const auto& [antenna, found] : near.at(times_s[i])) {
      if (antenna < 0 || antenna >= std::ssize(stations) || pointings.size() == max_antennas)
        continue;
      if (auto pointing = read_row(table, found.row, times_s[i], stations[antenna]))
        pointings.push_back(std::move(*pointing));
    }
    medians[i] = median_of(pointings);
  }
  return medians;
}

}  // namespace uvsplat
