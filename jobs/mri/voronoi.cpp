#include "jobs/mri/voronoi.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/core/parallel.hpp"
#include "jobs/mri/qhull.hpp"

namespace uvsplat::mri {
namespace {

constexpr double margin = 0.5;
/// Places are rounded to so many parts of a cycle, which makes one of repeats that differ by noise.
constexpr double steps_per_cycle = 65536;

struct Sites {
  std::vector<Vector> places;
  std::vector<int> repeats;
  std::vector<std::size_t> of_sample;
};

Sites distinct_sites(const Trajectory& trajectory) {
  std::vector<std::pair<Vector, std::size_t>> sorted;
  for (std::size_t sample = 0; sample < trajectory.samples(); ++sample) {
    Vector place = trajectory.place(sample);
    for (double& cycles : place) cycles = std::round(cycles * steps_per_cycle) / steps_per_cycle;
    sorted.emplace_back(place, sample);
  }
  std::ranges::sort(sorted);
  Sites sites{.of_sample = std::vector<std::size_t>(sorted.size())};
  for (const auto& [place, sample] : sorted) {
    if (sites.places.empty() || place != sites.places.back()) {
      sites.places.push_back(place);
      sites.repeats.push_back(0);
    }
    ++sites.repeats.back();
    sites.of_sample[sample] = sites.places.size() - 1;
  }
  return sites;
}

/// The region that the cells share out.
struct Border {
  Vector low;
  Vector high;
  std::vector<HalfSpace> sides;
  double nearest = std::numeric_limits<double>::infinity();  ///< Of the sides, to k = 0.

  Border(const std::vector<Vector>& places, std::size_t axes)
      : low(places.front()), high(low), sides(convex_hull(places, axes)) {
    for (const Vector& place : places) {
      for (int axis = 0; axis < 3; ++axis) {
        low[axis] = std::min(low[axis], place[axis] - margin);
        high[axis] = std::max(high[axis], place[axis] + margin);
      }
    }
    for (HalfSpace& side : sides) nearest = std::min(nearest, side.distance += margin);
  }

  /// Cuts a cell whose origin is at `site`.
  void cut(ConvexCell& cell, const Vector& site) const {
    if (std::sqrt(dot(site, site)) + cell.radius() < nearest) return;
    const auto from_site = [&](const HalfSpace& side) {
      return side.distance - dot(side.normal, site);
    };
    // After the nearest side the cell is small, and few others can reach it.
    const HalfSpace& first = *std::ranges::min_element(sides, {}, from_site);
    cell.cut({first.normal, from_site(first)});
    const double radius = cell.radius();
    for (const HalfSpace& side : sides) {
      if (from_site(side) < radius) cell.cut({side.normal, from_site(side)});
    }
  }
};

HalfSpace nearer_than(const Vector& other) {
  const double length = std::sqrt(dot(other, other));
  return {{other[0] / length, other[1] / length, other[2] / length}, length / 2};
}

}  // namespace

std::vector<float> voronoi_weights(const Trajectory& trajectory, const RunContext& context) {
  const Sites sites = distinct_sites(trajectory);
  const Border border(sites.places, trajectory.axes());
  context.check_stop();
  const auto neighbours = delaunay_neighbours(sites.places, trajectory.axes());
  std::vector<double> volumes(sites.places.size());
  parallel_blocks(volumes.size(), 1024, [&](std::size_t first, std::size_t end) {
    context.check_stop();
    for (std::size_t i = first; i < end; ++i) {
      const Vector& site = sites.places[i];
      ConvexCell cell(trajectory.axes(), difference(border.low, site),
                      difference(border.high, site));
      for (const int other : neighbours[i])
        cell.cut(nearer_than(difference(sites.places[other], site)));
      border.cut(cell, site);
      volumes[i] = cell.volume() / sites.repeats[i];
    }
  });
  std::vector<float> weights(trajectory.samples());
  for (std::size_t i = 0; i < weights.size(); ++i)
    weights[i] = static_cast<float>(volumes[sites.of_sample[i]]);
  return weights;
}

}  // namespace uvsplat::mri
