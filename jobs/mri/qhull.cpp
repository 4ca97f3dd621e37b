#include "jobs/mri/qhull.hpp"

#include <algorithm>
#include <cstdio>
#include <memory>
#include <string>

#include <fmt/core.h>
#include <libqhull_r/libqhull_r.h>

#include "engine/core/error.hpp"

namespace uvsplat::mri {
namespace {

struct FreeQhull {
  void operator()(qhT* qh) const {
    int blocks = 0;
    int bytes = 0;
    qh_freeqhull(qh, False);
    qh_memfreeshort(qh, &blocks, &bytes);
    delete qh;
  }
};

/// Calls visit(qh, facet) for each facet.
template <class Visit>
void for_each_facet(std::span<const Vector> points, std::size_t axes, const char* options,
                    Visit visit) {
  std::vector<double> coordinates;
  for (const Vector& point : points)
    coordinates.insert(coordinates.end(), point.begin(), point.begin() + axes);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> messages(std::fopen("/dev/null", "w"),
                                                                 std::fclose);
  const std::unique_ptr<qhT, FreeQhull> qh(new qhT);
  qh_zero(qh.get(), messages.get());
  std::string command = fmt::format("qhull {} Pp", options);
  const int code = qh_new_qhull(qh.get(), static_cast<int>(axes), static_cast<int>(points.size()),
                                coordinates.data(), False, command.data(), nullptr, messages.get());
  if (code == qh_ERRmem) throw std::bad_alloc();
  if (code != 0) {
    throw InputError(
        fmt::format("Qhull finds no Voronoi cells for the trajectory's {} distinct points, which "
                    "may be too few or lie flat; use --density pipe",
                    points.size()));
  }
  for (facetT* facet = qh->facet_list; facet != nullptr && facet->next != nullptr;
       facet = facet->next)
    visit(qh.get(), *facet);
}

}  // namespace

std::vector<HalfSpace> convex_hull(std::span<const Vector> points, std::size_t axes) {
  std::vector<HalfSpace> sides;
  for_each_facet(points, axes, "Q12", [&](qhT* /*qh*/, const facetT& facet) {
    HalfSpace& side = sides.emplace_back(HalfSpace{.distance = -facet.offset});
    std::copy_n(facet.normal, axes, side.normal.begin());
  });
  return sides;
}

std::vector<std::vector<int>> delaunay_neighbours(std::span<const Vector> points,
                                                  std::size_t axes) {
  std::vector<std::vector<int>> neighbours(points.size());
  // Trajectories are full of points on one circle, so Qhull joggles them, alike on each run.
  // Upper facets count too: a pair too many does no harm, and rounding can misjudge a flat one.
  for_each_facet(points, axes, "d Qbb QJ", [&](qhT* qh, const facetT& facet) {
    std::array<int, 4> corners{};
    for (std::size_t i = 0; i <= axes; ++i)
      corners[i] = qh_pointid(qh, static_cast<vertexT*>(SETelem_(facet.vertices, i))->point);
    for (std::size_t i = 0; i <= axes; ++i) {
      std::vector<int>& known = neighbours.at(corners[i]);
      for (std::size_t j = 0; j <= axes; ++j) {
        if (j != i && std::ranges::find(known, corners[j]) == known.end())
          known.push_back(corners[j]);
      }
    }
  });
  return neighbours;
}

}  // namespace uvsplat::mri
