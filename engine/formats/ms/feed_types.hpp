#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <casacore/tables/Tables/Table.h>

#include "engine/formats/datasets/feeds.hpp"

namespace uvsplat {

/// What a Measurement Set says of each station's receptors: in its FEED table, or by correlations
/// such as RX. casacore's exceptions pass through.
class FeedTypes {
 public:
  explicit FeedTypes(const casacore::Table& main);

  bool has_unlike_feeds() const;
  std::vector<BaselineFeeds> read(std::span<const std::uint64_t> rows) const;

 private:
  struct Entry {
    int feed = 0;
    int window = 0;  ///< -1 for all.
    double time_s = 0;
    double interval_s = 0;
    Feeds feeds = Feeds::unstated;
  };
  struct Description {
    int window = 0;
    bool unlike = false;
    bool reversed = false;  ///< CORR_PRODUCT has R or X as the second receptor.
    /// Of the two ends, where the correlations themselves name unlike ones.
    std::optional<std::array<Feeds, 2>> named;
  };

  void read_entries(const casacore::Table& table);
  void read_descriptions(const casacore::Table& descriptions, const casacore::Table& polarisations);
  Feeds look_up(int antenna, int feed, const Description& description, double time_s) const;

  casacore::Table main_;
  std::map<int, std::vector<Entry>> entries_;  ///< By antenna.
  std::map<int, std::set<Feeds>> kinds_in_window_;
  std::vector<Description> descriptions_;
};

/// Gives correlations such as RX, of a circular and a linear station, the circular labels to which
/// they are converted.
void relabel_mixed_correlations(std::vector<std::string>& correlations);

}  // namespace uvsplat
