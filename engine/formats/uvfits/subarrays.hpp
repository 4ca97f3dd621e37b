#pragma once

#include <array>
#include <map>
#include <vector>

#include "engine/core/instrument.hpp"
#include "engine/formats/datasets/feeds.hpp"
#include "engine/formats/uvfits/group_layout.hpp"

namespace uvsplat {

/// A row of an AN table.
struct SubarrayAntenna {
  int station = 0;  ///< Among those of all subarrays.
  Feeds feeds = Feeds::unstated;
  std::array<double, 3> position_m{};
  int levels = 0;  ///< Of its digitiser, if FITS-IDI says.
};

/// What one version of the AN table says.
struct Subarray {
  int number = 1;
  double reference_hz = 0;                  ///< To which the FQ table's offsets are added.
  std::map<int, SubarrayAntenna> antennas;  ///< By the numbers that groups use.
};

/// The subarrays of a file, each of which numbers its antennas for itself.
class Subarrays {
 public:
  /// There is at least one, even without a table.
  Subarrays(FitsReader& file, const GroupLayout& layout);

  bool has_table() const { return has_table_; }
  const std::vector<Subarray>& all() const { return subarrays_; }
  /// A subarray without a table of its own is read as the first.
  int index_of(int number) const;
  /// A station has its first antenna number less one, unless another took that before.
  const std::vector<Station>& stations() const { return stations_; }
  StationFeeds station_of(int index, int antenna) const;
  bool has_unlike_feeds() const;

 private:
  void add_table(FitsReader& file, int version, int first_spare, bool is_idi);
  /// From FITS-IDI's ANTENNA table.
  void add_receivers(const FitsReader& file);

  bool has_table_ = false;
  std::vector<Subarray> subarrays_;
  std::vector<Station> stations_;
  std::map<std::string, int> station_named_;  ///< Of earlier tables.
  std::vector<bool> is_listed_;               ///< For each station.
};

}  // namespace uvsplat
