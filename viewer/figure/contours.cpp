#include "viewer/figure/contours.hpp"

#include <array>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

namespace uvsplat::viewer {
namespace {

/// From the pixel at x and y to the next one along x, or else along y.
using Edge = std::tuple<int, int, bool>;

Point crossing(const HostImage& image, const Edge& edge, double level) {
  const auto [x, y, along_x] = edge;
  const double share =
      (level - image.at(x, y)) / (image.at(x + along_x, y + !along_x) - image.at(x, y));
  return {x + (along_x ? share : 0), y + (along_x ? 0 : share)};
}

/// Going round four pixels, each edge that rises through the level leads to the next that falls.
void link_square(const HostImage& image, int x, int y, double level, std::map<Edge, Edge>& next) {
  const std::array corners{image.at(x, y), image.at(x + 1, y), image.at(x + 1, y + 1),
                           image.at(x, y + 1)};
  if (!std::isfinite(corners[0] + corners[1] + corners[2] + corners[3])) return;
  const std::array<Edge, 4> edges{
      {{x, y, true}, {x + 1, y, false}, {x, y + 1, true}, {x, y, false}}};
  const auto is_above = [&](int corner) { return corners[corner % 4] > level; };
  for (int rising = 0; rising < 4; ++rising) {
    if (is_above(rising) || !is_above(rising + 1)) continue;
    int falling = rising + 1;
    while (is_above(falling + 1)) ++falling;
    next[edges[rising]] = edges[falling % 4];
  }
}

}  // namespace

std::vector<std::vector<Point>> trace_contours(const HostImage& image, IndexRange columns,
                                               IndexRange rows, double level) {
  std::map<Edge, Edge> next;
  for (int y = rows.begin; y + 1 < rows.end; ++y) {
    for (int x = columns.begin; x + 1 < columns.end; ++x) link_square(image, x, y, level, next);
  }
  std::set<Edge> reached;
  for (const auto& [from, to] : next) reached.insert(to);
  std::vector<Edge> starts;
  // Open lines come first, so that none is begun in its middle.
  for (const bool closed : {false, true}) {
    for (const auto& [from, to] : next) {
      if (reached.contains(from) == closed) starts.push_back(from);
    }
  }
  std::vector<std::vector<Point>> lines;
  for (Edge edge : starts) {
    if (!next.contains(edge)) continue;
    std::vector<Point>& line = lines.emplace_back(1, crossing(image, edge, level));
    while (const auto link = next.extract(edge))
      line.push_back(crossing(image, edge = link.mapped(), level));
  }
  return lines;
}

}  // namespace uvsplat::viewer
