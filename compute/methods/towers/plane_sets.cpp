#include "compute/methods/towers/plane_sets.hpp"

#include <algorithm>
#include <cmath>

#include "engine/ops/kernels/interpolated_planes.hpp"

namespace uvsplat::cpu {
namespace {

/// Planes for w within ± the reach that it finds, where |n_centre| is 1.
WPlanes widest_planes(int count, double max_error) {
  // The error is about 4 (c/4)ⁿ / n! for a phase of c radians, and more where c nears n.
  double reach = 4 * std::pow(max_error * std::tgamma(count + 1) / 4, 1.0 / count) / (2 * pi);
  while (true) {
    reach *= 0.99;
    WPlanes planes = interpolated_planes({.n_centre = -1, .min_w = -reach}, 2 * reach, count);
    if (planes.error <= max_error) return planes;
    reach *= std::pow(max_error / planes.error, 1.0 / count);
  }
}

PlaneSet make_plane_set(int count, double max_error) {
  constexpr int nodes = 40;
  const WPlanes planes = widest_planes(count, max_error);
  std::vector<double> places(nodes);
  for (int i = 0; i < nodes; ++i) places[i] = 0.5 + 0.5 * std::cos(pi * (i + 0.5) / nodes);
  const std::vector<std::vector<double>> weights = planes.weights_at(places);

  // The weight of a pair's lower plane is the mirror image of its upper one's, so their sum and
  // difference are twice the even and odd orders of that.
  std::vector<std::vector<double>> series(count, std::vector<double>(nodes / 2));
  PlaneSet set{.planes = count, .reach = -planes.min_w, .terms = 1};
  for (int order = 0; order < nodes; ++order) {
    for (int i = 0; i < nodes; ++i) {
      const double basis = std::cos(pi * order * (i + 0.5) / nodes) * (order == 0 ? 1 : 2) / nodes;
      for (int plane = order % 2; plane < count; plane += 2) {
        const int upper = count - 1 - plane / 2;
        series[plane][order / 2] += (upper == plane / 2 ? 1 : 2) * basis * weights[i][upper];
      }
    }
    for (int plane = order % 2; plane < count; plane += 2) {
      if (std::abs(series[plane][order / 2]) > max_error / 50) set.terms = order / 2 + 1;
    }
  }
  for (int plane = 0; plane < count; ++plane) {
    if (plane % 2 == 0) set.offsets.push_back(static_cast<float>(planes.w(count - 1 - plane / 2)));
    set.series.insert(set.series.end(), series[plane].begin(), series[plane].begin() + set.terms);
  }
  set.series.resize(static_cast<std::size_t>(count + tower_slots - 1) / tower_slots * tower_slots *
                    set.terms);
  return set;
}

}  // namespace

std::vector<PlaneSet> plane_sets(double max_error) {
  // A run plans many times over, with the same error.
  thread_local std::pair<double, std::vector<PlaneSet>> remembered;
  auto& [error, sets] = remembered;
  if (error == max_error) return sets;
  sets.clear();
  for (const int count : {1, 2, 3, 4, 6, 8, 10, 12, 14, 16})
    sets.push_back(make_plane_set(count, max_error));
  error = max_error;
  return sets;
}

const PlaneSet& set_spanning(const std::vector<PlaneSet>& sets, double range) {
  return *std::find_if(sets.begin(), sets.end() - 1,
                       [&](const PlaneSet& set) { return 2 * set.reach >= range; });
}

}  // namespace uvsplat::cpu
