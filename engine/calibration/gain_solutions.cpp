#include "engine/calibration/gain_solutions.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "engine/core/text.hpp"

namespace uvsplat {

std::vector<std::string> solution_names(const std::vector<Station>& stations, std::size_t count) {
  std::vector<std::string> names(count);
  std::set<std::string> taken;
  for (std::size_t i = 0; i < count; ++i) {
    if (i < stations.size()) names[i] = trimmed(stations[i].name);
    if (names[i].empty() || !taken.insert(names[i]).second) names[i] += fmt::format("#{}", i);
  }
  return names;
}

std::size_t nearest(const std::vector<double>& rising, double wanted) {
  auto above = std::ranges::lower_bound(rising, wanted);
  if (above == rising.end() || (above != rising.begin() && wanted - above[-1] <= *above - wanted))
    --above;
  return above - rising.begin();
}

}  // namespace uvsplat
