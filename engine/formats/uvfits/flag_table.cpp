#include "engine/formats/uvfits/flag_table.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <sstream>
#include <tuple>

#include <fmt/core.h>

#include "engine/core/calendar.hpp"
#include "engine/formats/uvfits/table_columns.hpp"

namespace uvsplat {
namespace {

constexpr double forever = std::numeric_limits<double>::infinity();

/// Reads 2006-06-15, 20060615 or, for the last century, 15/06/96. Gives MJD in seconds.
std::optional<double> parse_midnight_s(const std::string& text) {
  using namespace std::chrono;
  std::istringstream stream(text);
  stream.imbue(std::locale::classic());
  int first = 0;
  int middle = 0;
  int last = 0;
  char mark = 0;
  stream >> first >> mark >> middle >> mark >> last;
  if (mark == '/') {
    if (last > 99) return {};
    std::tie(first, last) = std::pair(1900 + last, first);
  } else if (mark != '-') {
    std::tie(first, middle, last) = std::tuple(first / 10000, first / 100 % 100, first % 100);
  }
  if (first < 1900 || first > 9999 || middle < 1 || middle > 12 || last < 1 || last > 31) return {};
  const sys_days date = year(first) / middle / last;
  return static_cast<double>((date - sys_days(year(1858) / 11 / 17)).count()) * day_s;
}

/// AIPS counts from DATE-OBS, which it repeats as the antenna table's RDATE. FITS-IDI has RDATE
/// alone.
double reference_time_s(FitsReader& file, const GroupLayout& layout, double first_time_s) {
  file.move_to(layout.header_hdu);
  std::optional<double> midnight_s =
      parse_midnight_s(file.text(layout.is_idi() ? "RDATE" : "DATE-OBS").value_or(""));
  if (!midnight_s && file.move_to(layout.is_idi() ? "ARRAY_GEOMETRY" : "AIPS AN"))
    midnight_s = parse_midnight_s(file.text("RDATE").value_or(""));
  return midnight_s.value_or(std::floor(first_time_s / day_s) * day_s);
}

/// Ranges include their ends, which single precision has rounded; so has a Julian Date its time.
double rounding_days(double days) {
  return std::isfinite(days) ? std::abs(days) * std::numeric_limits<float>::epsilon() + 1e-9 : 0;
}

/// From the first and the last, which count from 1 and are zero for no limit.
IndexRange read_index_range(const NumberColumn& column, std::size_t row, int length) {
  const int last = column.index_at(row, 1);
  return {std::max(column.index_at(row, 0), 1) - 1, last == 0 ? length : std::min(last, length)};
}

/// In AIPS the four flags stand for RR LL RL LR, XX YY XY YX or I Q U V, whichever of them the file
/// has. Other programs count along the STOKES axis, and so never single out a flag beyond its end.
bool follows_stokes_axis(const NumberColumn& flags, std::size_t rows, const GroupAxis& stokes) {
  for (std::size_t row = 0; row < rows; ++row) {
    int bits = 0;
    for (int i = 0; i < 4; ++i) bits |= flags.at(row, i) != 0 ? 1 << i : 0;
    if (bits != 15 && bits >> stokes.length != 0) return false;
  }
  return stokes.length < 4;
}

int read_correlations(const NumberColumn& flags, std::size_t row, const GroupAxis& stokes,
                      bool along_axis) {
  int bits = 0;
  for (int i = 0; i < stokes.length; ++i) {
    const double place =
        along_axis ? i : std::fmod(std::abs(std::round(stokes.value_at(i))) + 3, 4);
    if (flags.at(row, place >= 0 ? static_cast<std::size_t>(place) : 0, 1) != 0) bits |= 1 << i;
  }
  return bits;
}

/// AIPS gives the first and the last IF, and FITS-IDI a flag for each.
std::vector<IndexRange> read_windows(const NumberColumn& column, std::size_t row,
                                     const GroupLayout& layout) {
  if (!layout.is_idi()) return {read_index_range(column, row, layout.window.length)};
  std::vector<IndexRange> runs;
  for (int window = 0; window < layout.window.length; ++window) {
    if (column.at(row, window, column.width() == 0 ? 1 : 0) == 0) continue;
    if (runs.empty() || runs.back().end < window) runs.push_back({window, window});
    ++runs.back().end;
  }
  return runs;
}

}  // namespace

FlagTable::FlagTable(FitsReader& file, const GroupLayout& layout, double first_time_s)
    : window_channels_(layout.frequency.length) {
  std::vector<TableVersion> tables = find_tables(file, layout.is_idi() ? "FLAG" : "AIPS FG");
  if (tables.empty()) return;
  if (!layout.is_idi()) tables = {tables.back()};
  name_ = layout.is_idi() ? "FLAG" : fmt::format("FG {}", tables.back().version);
  const double midnight_s = reference_time_s(file, layout, first_time_s);
  Entries entries;
  for (const TableVersion& table : tables) {
    file.move_to(table.hdu);
    read_entries(file, layout, midnight_s, entries);
  }
  for (const auto& [scope, own] : entries) {
    timelines_.emplace(scope, Timeline(own));
    Scope pattern;
    std::ranges::transform(scope, pattern.begin(), [](int part) { return part != 0 ? 1 : 0; });
    if (std::ranges::count(patterns_, pattern) == 0) patterns_.push_back(pattern);
  }
}

void FlagTable::read_entries(const FitsReader& file, const GroupLayout& layout, double midnight_s,
                             Entries& entries) const {
  const bool idi = layout.is_idi();
  const NumberColumn sources(file, idi ? "SOURCE_ID" : "SOURCE");
  const NumberColumn subarrays(file, idi ? "ARRAY" : "SUBARRAY");
  const NumberColumn tunings(file, idi ? "FREQID" : "FREQ ID");
  const NumberColumn antennas(file, "ANTS");
  const NumberColumn times(file, idi ? "TIMERANG" : "TIME RANGE");
  const NumberColumn windows(file, idi ? "BANDS" : "IFS");
  const NumberColumn channels(file, "CHANS");
  const NumberColumn hands(file, "PFLAGS");
  const auto rows = static_cast<std::size_t>(file.rows());
  if (rows > 0 && (antennas.width() < 2 || times.width() < 2)) {
    reject_input(file.path(), fmt::format("its table {} has no pairs of numbers in ANTS or {}, so "
                                          "it does not say what is flagged; export the data again",
                                          name_, idi ? "TIMERANG" : "TIME RANGE"));
  }

  const bool along_axis = idi || follows_stokes_axis(hands, rows, layout.stokes);
  for (std::size_t row = 0; row < rows; ++row) {
    const double start = times.at(row, 0);
    const double end = times.at(row, 1);
    const bool always = start == 0 && end == 0;
    Entry entry{
        always || std::isnan(start) ? -forever
                                    : midnight_s + (start - rounding_days(start)) * day_s,
        always || std::isnan(end) ? forever : midnight_s + (end + rounding_days(end)) * day_s,
        {read_correlations(hands, row, layout.stokes, along_axis),
         {},
         read_index_range(channels, row, layout.frequency.length)}};
    const int a = antennas.index_at(row, 0);
    const int b = antennas.index_at(row, 1);
    // As in AIPS, all the flags of a single-source file are for its source.
    const Scope scope{layout.source.present() ? sources.index_at(row) : 0, subarrays.index_at(row),
                      tunings.index_at(row), std::min(a, b), std::max(a, b)};
    for (const IndexRange run : read_windows(windows, row, layout)) {
      entry.region.windows = run;
      entries[scope].push_back(entry);
    }
  }
}

FlagTable::Timeline::Timeline(const std::vector<Entry>& entries) {
  for (const Entry& entry : entries) edges_s.insert(edges_s.end(), {entry.start_s, entry.end_s});
  std::ranges::sort(edges_s);
  edges_s.erase(std::ranges::unique(edges_s).begin(), edges_s.end());
  nodes.resize(2 * (edges_s.size() + 1));
  for (const Entry& entry : entries) {
    if (entry.region.channels.empty()) continue;
    for (std::size_t from = leaf_at(entry.start_s), to = leaf_at(entry.end_s); from < to;
         from /= 2, to /= 2) {
      if (from % 2 == 1) nodes[from++].push_back(entry.region);
      if (to % 2 == 1) nodes[--to].push_back(entry.region);
    }
  }
  const auto kind = [](const Region& region) {
    return std::tuple(region.correlations, region.windows.begin, region.windows.end);
  };
  for (std::vector<Region>& regions : nodes) {
    std::ranges::sort(regions, {}, [&](const Region& region) {
      return std::pair(kind(region), region.channels.begin);
    });
    std::vector<Region> merged;
    for (const Region& region : regions) {
      if (!merged.empty() && kind(merged.back()) == kind(region) &&
          region.channels.begin <= merged.back().channels.end) {
        merged.back().channels = hull(merged.back().channels, region.channels);
      } else {
        merged.push_back(region);
      }
    }
    regions = std::move(merged);
  }
}

std::size_t FlagTable::Timeline::leaf_at(double time_s) const {
  return nodes.size() / 2 + (std::ranges::upper_bound(edges_s, time_s) - edges_s.begin());
}

void FlagTable::apply(const GroupLabels& labels, const CellRequest& request, std::size_t row,
                      VisBlock& block) const {
  const auto apply_scope = [&](const Scope& scope) {
    const auto found = timelines_.find(scope);
    if (found == timelines_.end()) return;
    const Timeline& timeline = found->second;
    for (std::size_t node = timeline.leaf_at(labels.time_s); node > 0; node /= 2) {
      for (const Region& region : timeline.nodes[node])
        flag_region(region, request.channels, row, block);
    }
  };
  const auto [lower, higher] = std::minmax(labels.antenna1, labels.antenna2);
  for (const Scope& pattern : patterns_) {
    Scope scope{labels.source, labels.subarray, labels.tuning, lower, higher};
    std::ranges::transform(scope, pattern, scope.begin(), std::multiplies());
    apply_scope(scope);
    const bool of_one_antenna = pattern[3] == 0 && pattern[4] != 0;
    scope[4] = lower;
    if (of_one_antenna) apply_scope(scope);
  }
}

void FlagTable::flag_region(const Region& region, IndexRange read, std::size_t row,
                            VisBlock& block) const {
  const auto correlations = static_cast<int>(block.correlations.size());
  std::uint8_t* const flags = &block.flag[row * block.row_size()];
  for (int window = region.windows.begin; window < region.windows.end; ++window) {
    const int start = window * window_channels_;
    const IndexRange part =
        overlap(read, {start + region.channels.begin, start + region.channels.end});
    for (int channel = part.begin - read.begin; channel < part.end - read.begin; ++channel) {
      for (int i = 0; i < correlations; ++i)
        flags[channel * correlations + i] |= (region.correlations >> i) & 1;
    }
  }
}

}  // namespace uvsplat
