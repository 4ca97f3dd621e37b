#include "engine/formats/ms/beam_offsets.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "engine/formats/ms/table_cells.hpp"

namespace uvsplat {

BeamOffsets::BeamOffsets(const casacore::Table& feeds) {
  if (feeds.isNull() || !feeds.tableDesc().isColumn("BEAM_OFFSET")) return;
  const casacore::ArrayColumn<double> cells(feeds, "BEAM_OFFSET");
  const double unit = unit_of(feeds, "BEAM_OFFSET");
  std::vector<std::complex<double>> offsets(feeds.nrow());
  casacore::Array<double> cell;
  for (std::size_t row = 0; row < offsets.size(); ++row) {
    if (!cells.isDefined(row)) continue;
    cells.get(row, cell, true);
    const std::size_t receptors = cell.size() / 2;
    // The first angle runs along the azimuth, and so westwards on the meridian.
    for (std::size_t i = 0; i < receptors; ++i) {
      offsets[row] += std::complex(-cell.data()[2 * i], cell.data()[2 * i + 1]) *
                      (unit / static_cast<double>(receptors));
    }
  }
  if (std::ranges::all_of(offsets, [](std::complex<double> one) { return one == 0.0; })) return;

  const std::vector<int> ids = scalar_cells<int>(feeds, "FEED_ID", 0, offsets.size());
  const std::vector<double> times_s = scalar_cells<double>(feeds, "TIME", 0, offsets.size());
  const std::vector<double> lengths_s = scalar_cells<double>(feeds, "INTERVAL", 0, offsets.size());
  std::map<std::tuple<int, double, double>, std::pair<std::complex<double>, double>> means;
  for (std::size_t row = 0; row < offsets.size(); ++row) {
    if (std::isnan(times_s[row] + lengths_s[row]) || !std::isfinite(std::abs(offsets[row])))
      continue;
    // A running mean of equal offsets is exact, so that they compare as equal.
    auto& [mean, count] = means[{ids[row], times_s[row], lengths_s[row]}];
    mean += (offsets[row] - mean) / ++count;
  }
  for (const auto& [key, mean] : means)
    feeds_[std::get<0>(key)].push_back({std::get<1>(key), std::get<2>(key), mean.first});
}

std::optional<std::complex<double>> BeamOffsets::at(int feed, double time_s) const {
  const auto found = feeds_.find(feed);
  if (found == feeds_.end()) return {};
  const auto misfit = [&](const Period& period) {
    const double distance_s = std::abs(time_s - period.middle_s);
    return std::pair(std::max(distance_s - period.length_s / 2, 0.0), distance_s);
  };
  return std::ranges::min(found->second, {}, misfit).offset_rad;
}

}  // namespace uvsplat
