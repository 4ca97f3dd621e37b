#include "engine/formats/ms/feed_types.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/table_cells.hpp"

namespace uvsplat {
namespace {

using casacore::ArrayColumn;
using casacore::ScalarColumn;
using casacore::Table;

// casacore's codes run RR RL LR LL, XX XY YX YY, RX RY LX LY, XR XL YR YL.
constexpr int code_rr = 5;
constexpr int code_xx = 9;
constexpr int code_rx = 13;
constexpr int code_xr = 17;

Feeds reversed(Feeds feeds) {
  using enum Feeds;
  if (feeds == rl || feeds == lr) return feeds == rl ? lr : rl;
  if (feeds == xy || feeds == yx) return feeds == xy ? yx : xy;
  return feeds;
}

}  // namespace

FeedTypes::FeedTypes(const Table& main) : main_(main) {
  if (const Table table = open_keyword_table(main, "FEED"); !table.isNull()) read_entries(table);
  read_descriptions(open_keyword_table(main, "DATA_DESCRIPTION"),
                    open_keyword_table(main, "POLARIZATION"));
}

void FeedTypes::read_entries(const Table& table) {
  if (!table.tableDesc().isColumn("POLARIZATION_TYPE")) return;
  const ArrayColumn<casacore::String> types(table, "POLARIZATION_TYPE");
  const ScalarColumn<int> antennas(table, "ANTENNA_ID");
  const ScalarColumn<int> ids(table, "FEED_ID");
  const ScalarColumn<int> windows(table, "SPECTRAL_WINDOW_ID");
  const ScalarColumn<double> times(table, "TIME");
  const ScalarColumn<double> intervals(table, "INTERVAL");
  for (casacore::rownr_t row = 0; row < table.nrow(); ++row) {
    if (!types.isDefined(row)) continue;
    std::vector<casacore::String> names = types(row).tovector();
    names.resize(2);
    const Entry entry{ids(row), std::max(windows(row), -1), times(row), intervals(row),
                      feeds_named(names[0], names[1])};
    entries_[antennas(row)].push_back(entry);
    kinds_in_window_[entry.window].insert(entry.feeds);
  }
}

void FeedTypes::read_descriptions(const Table& descriptions, const Table& polarisations) {
  const ScalarColumn<int> windows(descriptions, "SPECTRAL_WINDOW_ID");
  const ScalarColumn<int> ids(descriptions, "POLARIZATION_ID");
  for (casacore::rownr_t row = 0; row < descriptions.nrow(); ++row) {
    Description& description = descriptions_.emplace_back(Description{.window = windows(row)});
    std::set<Feeds> kinds = kinds_in_window_[-1];
    kinds.merge(std::set(kinds_in_window_[description.window]));
    description.unlike = are_unlike(kinds);

    const std::vector<int> codes = array_cell<int>(polarisations, "CORR_TYPE", ids(row));
    const std::vector<int> receptors = array_cell<int>(polarisations, "CORR_PRODUCT", ids(row));
    for (std::size_t i = 0; i < codes.size(); ++i) {
      if ((codes[i] == code_rr || codes[i] == code_xx) && 2 * i < receptors.size())
        description.reversed = receptors[2 * i] == 1;
      if (codes[i] >= code_rx && codes[i] < code_xr) description.named = {{Feeds::rl, Feeds::xy}};
      if (codes[i] >= code_xr && codes[i] < code_xr + 4)
        description.named = {{Feeds::xy, Feeds::rl}};
    }
  }
}

bool FeedTypes::has_unlike_feeds() const {
  return std::ranges::any_of(descriptions_,
                             [](const Description& one) { return one.unlike || one.named; });
}

Feeds FeedTypes::look_up(int antenna, int feed, const Description& description,
                         double time_s) const {
  const auto found = entries_.find(antenna);
  if (!description.unlike || found == entries_.end()) return Feeds::unstated;
  // Writers are careless with these times, so the nearest entry serves when none holds the row's.
  // One for this very window goes before one for all.
  Feeds best = Feeds::unstated;
  std::pair best_rank(std::numeric_limits<double>::infinity(), true);
  for (const Entry& entry : found->second) {
    if (entry.feed != feed || (entry.window != -1 && entry.window != description.window)) continue;
    const double outside_s =
        entry.interval_s > 0 ? std::abs(time_s - entry.time_s) - entry.interval_s / 2 : 0;
    const std::pair rank(std::max(0.0, outside_s), entry.window == -1);
    if (rank < best_rank) std::tie(best, best_rank) = std::pair(entry.feeds, rank);
  }
  return description.reversed ? reversed(best) : best;
}

std::vector<BaselineFeeds> FeedTypes::read(std::span<const std::uint64_t> rows) const {
  const ScalarColumn<int> ids(main_, "DATA_DESC_ID");
  const ScalarColumn<double> times(main_, "TIME");
  std::vector<BaselineFeeds> result(rows.size());
  for (const int end : {0, 1}) {
    const ScalarColumn<int> antennas(main_, end == 0 ? "ANTENNA1" : "ANTENNA2");
    const ScalarColumn<int> feeds(main_, end == 0 ? "FEED1" : "FEED2");
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Description& description = descriptions_.at(ids(rows[i]));
      const int antenna = antennas(rows[i]);
      result[i].at(end) = {antenna, description.named ? description.named->at(end)
                                                      : look_up(antenna, feeds(rows[i]),
                                                                description, times(rows[i]))};
    }
  }
  return result;
}

void relabel_mixed_correlations(std::vector<std::string>& correlations) {
  for (std::string& name : correlations) {
    if (name.find_first_of("RL") == name.npos) continue;
    std::ranges::replace(name, 'X', 'R');
    std::ranges::replace(name, 'Y', 'L');
  }
}

}  // namespace uvsplat
