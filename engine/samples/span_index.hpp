#pragma once

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "engine/samples/exclusions.hpp"

namespace uvsplat {

/// Finds the spans that hold a row, among any number.
class SpanIndex {
 public:
  explicit SpanIndex(const Exclusions& exclusions);

  bool empty() const { return baselines_.empty(); }

  template <class Visitor>
  void for_each_at(int antenna1, int antenna2, double time_s, Visitor&& visit) const {
    for (const Antennas& antennas : {Antennas(std::minmax(antenna1, antenna2)),
                                     {any_antenna, antenna1},
                                     {any_antenna, antenna2},
                                     {any_antenna, any_antenna}}) {
      const auto found = baselines_.find(antennas);
      if (found == baselines_.end()) continue;
      const auto& [spans, latest_ends_s] = found->second;
      const auto end =
          std::ranges::upper_bound(spans, time_s, {}, &BaselineSpan::start_s) - spans.begin();
      for (auto i = end - 1; i >= 0 && latest_ends_s[i] >= time_s; --i) {
        if (spans[i].end_s >= time_s) visit(spans[i]);
      }
    }
  }

 private:
  using Antennas = std::pair<int, int>;
  struct Timeline {
    std::vector<BaselineSpan> spans;    ///< By their starts.
    std::vector<double> latest_ends_s;  ///< Of each and all before it.
  };

  std::map<Antennas, Timeline> baselines_;
};

}  // namespace uvsplat
