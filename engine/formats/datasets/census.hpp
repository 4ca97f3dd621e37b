#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <vector>

#include "engine/core/run_context.hpp"
#include "engine/formats/datasets/dataset.hpp"

namespace uvsplat {

/// Keeps every time, or those of some time steps.
class TimeFilter {
 public:
  TimeFilter() = default;
  TimeFilter(const std::vector<double>& step_times_s, IndexRange steps);

  bool keeps(double time_s) const { return !kept_s_ || is_listed(time_s); }

 private:
  bool is_listed(double time_s) const;

  std::optional<std::vector<double>> kept_s_;
};

/// The rows of one field and one setup. Live rows are cross-correlations without a row flag.
struct RowGroup {
  std::uint64_t rows = 0;
  std::uint64_t first_row = 0;
  std::uint64_t last_row = 0;
  std::uint64_t live_rows = 0;
  std::uint64_t first_live_row = 0;
  std::uint64_t last_live_row = 0;
  double start_time_s = std::numeric_limits<double>::infinity();
  double end_time_s = -std::numeric_limits<double>::infinity();
};

/// What one pass over a data set's rows finds, without touching a sample.
struct Census {
  std::map<int, std::map<int, RowGroup>> groups;  ///< By field, then by setup.
  /// The distinct times. Where the rows of each time lie together they are in the file's order,
  /// which is how WSClean counts steps; otherwise they ascend.
  std::vector<double> step_times_s;

  std::uint64_t rows_of_field(int field) const;
};

Census take_census(Dataset& dataset, const TimeFilter& times, const RunContext& context);

/// The setups that rows use, by id.
std::map<int, Setup> used_setups(const Dataset& dataset, const Census& census);

}  // namespace uvsplat
