#pragma once

#include <array>
#include <map>
#include <optional>
#include <vector>

#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/uvfits/group_decoder.hpp"

namespace uvsplat {

/// The highest version of the AIPS FG table, which is the one that AIPS applies, or all of
/// FITS-IDI's FLAG tables.
class FlagTable {
 public:
  /// The table's times count from the day of the observation. A file that names none has its first
  /// row at `first_time_s`.
  FlagTable(FitsReader& file, const GroupLayout& layout, double first_time_s);

  bool empty() const { return timelines_.empty(); }
  const std::string& name() const { return name_; }
  /// Flags one row of `block`, which holds the requested channels.
  void apply(const GroupLabels& labels, const CellRequest& request, std::size_t row,
             VisBlock& block) const;

 private:
  /// Source, subarray, FQ entry, and the lower and the higher antenna. Zero stands for all.
  using Scope = std::array<int, 5>;

  struct Region {
    int correlations = 0;  ///< A bit for each of the STOKES axis.
    IndexRange windows;
    IndexRange channels;
  };
  struct Entry {
    double start_s = 0;
    double end_s = 0;
    Region region;
  };

  /// The entries of one scope in a segment tree over time, with the regions of each node merged.
  /// A row then costs the logarithm of their number, however they overlap.
  struct Timeline {
    explicit Timeline(const std::vector<Entry>& entries);
    std::size_t leaf_at(double time_s) const;

    std::vector<double> edges_s;
    std::vector<std::vector<Region>> nodes;  ///< Node n has the children 2n and 2n + 1.
  };

  using Entries = std::map<Scope, std::vector<Entry>>;

  /// Of the present table.
  void read_entries(const FitsReader& file, const GroupLayout& layout, double midnight_s,
                    Entries& entries) const;
  void flag_region(const Region& region, IndexRange read, std::size_t row, VisBlock& block) const;

  std::string name_;
  int window_channels_;
  std::map<Scope, Timeline> timelines_;
  std::vector<Scope> patterns_;  ///< Those that scopes have, with 1 for each part that is not zero.
};

}  // namespace uvsplat
