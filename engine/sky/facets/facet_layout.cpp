#include "engine/sky/facets/facet_layout.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

/// Where a row enters and leaves an outline, from left to right.
std::vector<double> crossings_of(std::span<const Point> corners, double y) {
  std::vector<double> crossings;
  Point from = corners.back();
  for (const Point& to : corners) {
    // Both neighbours of an edge must get the same number.
    const auto& [low, high] = from.y < to.y ? std::pair(from, to) : std::pair(to, from);
    if (y >= low.y && y < high.y)
      crossings.push_back(std::floor(low.x + (high.x - low.x) * (y - low.y) / (high.y - low.y)));
    from = to;
  }
  std::ranges::sort(crossings);
  return crossings;
}

IndexRange grown(IndexRange range, int margin, int limit) {
  return overlap({range.begin - margin, range.end + margin}, {0, limit});
}

/// How many pixels of any rectangle within a larger one pass a test.
class PixelCounts {
 public:
  template <class Test>
  PixelCounts(IndexRange columns, IndexRange rows, const Test& passes)
      : columns_(columns),
        rows_(rows),
        pitch_(columns.size() + 1),
        sums_(pitch_ * (rows.size() + 1)) {
    for (int y = 0; y < rows.size(); ++y) {
      std::uint32_t along = 0;
      for (int x = 0; x < columns.size(); ++x) {
        along += passes(columns.begin + x, rows.begin + y) ? 1 : 0;
        sums_[(y + 1) * pitch_ + x + 1] = sums_[y * pitch_ + x + 1] + along;
      }
    }
  }

  float within(IndexRange columns, IndexRange rows) const {
    return static_cast<float>(at(columns.end, rows.end) - at(columns.begin, rows.end) -
                              at(columns.end, rows.begin) + at(columns.begin, rows.begin));
  }

 private:
  std::uint32_t at(int x, int y) const {
    return sums_[(y - rows_.begin) * pitch_ + x - columns_.begin];
  }

  IndexRange columns_;
  IndexRange rows_;
  std::size_t pitch_;
  std::vector<std::uint32_t> sums_;
};

}  // namespace

FacetLayout::FacetLayout(std::span<const std::vector<Point>> outlines,
                         const ImageGeometry& geometry)
    : geometry_(geometry), marks_(geometry.pixels()), facets_(outlines.size()) {
  for (std::uint16_t mark = 0; const std::vector<Point>& corners : outlines) paint(corners, ++mark);
  close_slivers();
  measure();
}

void FacetLayout::paint(std::vector<Point> corners, std::uint16_t mark) {
  for (Point& corner : corners) corner = {std::round(corner.x), std::round(corner.y)};
  const auto within = [](double place, int size) {
    return static_cast<int>(std::clamp<double>(place, 0, size));
  };
  const Bounds bounds = Bounds::of(corners);
  // An overlap counts where it is two pixels thick in both directions.
  std::vector<char> taken(geometry_.width + 1);
  std::vector<char> taken_below = taken;
  for (int y = within(bounds.low.y, geometry_.height); y < within(bounds.high.y, geometry_.height);
       ++y) {
    std::swap(taken, taken_below);
    std::ranges::fill(taken, 0);
    const std::vector<double> crossings = crossings_of(corners, y);
    for (std::size_t i = 0; i + 1 < crossings.size(); i += 2) {
      const int end = within(crossings[i + 1], geometry_.width);
      for (int x = within(crossings[i], geometry_.width); x < end; ++x) {
        std::uint16_t& own = marks_[index(x, y)];
        taken[x + 1] = own != 0 ? 1 : 0;
        overlapping_ += taken[x + 1] & taken[x] & taken_below[x + 1] & taken_below[x];
        if (own == 0) own = mark;
      }
    }
  }
}

/// They open where a facet has a corner on its neighbour's straight edge.
void FacetLayout::close_slivers() {
  const std::size_t width = geometry_.width;
  for (int y = 0; y < geometry_.height; ++y) {
    for (int x = 0; x < geometry_.width; ++x) {
      const std::size_t at = index(x, y);
      if (marks_[at] != 0) continue;
      if (x > 0 && x + 1 < geometry_.width && marks_[at - 1] != 0 && marks_[at + 1] != 0) {
        marks_[at] = marks_[at + 1];
      } else if (y > 0 && y + 1 < geometry_.height && marks_[at - width] != 0) {
        marks_[at] = marks_[at + width];
      }
    }
  }
}

void FacetLayout::measure() {
  for (int y = 0; y < geometry_.height; ++y) {
    std::uint16_t* const row = &marks_[index(0, y)];
    constexpr std::uint16_t off_sky = max_facets + 1;
    fill_beyond_horizon(geometry_, y, row, off_sky);
    for (int x = 0, end = 0; x < geometry_.width; x = end) {
      const std::uint16_t mark = row[x];
      while (end < geometry_.width && row[end] == mark) ++end;
      if (mark == off_sky) {
        std::fill(row + x, row + end, 0);
      } else if (mark == 0) {
        uncovered_ += end - x;
      } else {
        Extent& facet = facets_[mark - 1];
        facet = {hull(facet.columns, {x, end}), hull(facet.rows, {y, y + 1}),
                 facet.pixels + (end - x)};
      }
    }
  }
}

void FacetLayout::remove(std::size_t facet) {
  const auto [columns, rows, pixels] = std::exchange(facets_[facet], {});
  for (int y = rows.begin; y < rows.end; ++y)
    std::ranges::replace(std::span(&marks_[index(columns.begin, y)], columns.size()), facet + 1, 0);
}

std::optional<std::size_t> FacetLayout::owner(int x, int y) const {
  if (x < 0 || y < 0 || x >= geometry_.width || y >= geometry_.height || marks_[index(x, y)] == 0)
    return {};
  return marks_[index(x, y)] - 1;
}

FacetPatch FacetLayout::patch(std::size_t facet, int feather) const {
  const int width = geometry_.width;
  const int height = geometry_.height;
  const IndexRange columns = grown(facets_[facet].columns, feather, width);
  const IndexRange rows = grown(facets_[facet].rows, feather, height);
  FacetPatch patch{columns.begin, rows.begin,
                   HostImage({columns.size(), rows.size(), geometry_.scale_rad})};
  const auto is_own = [&](int x, int y) { return marks_[index(x, y)] == facet + 1; };
  const auto is_covered = [&](int x, int y) { return marks_[index(x, y)] != 0; };
  const auto fill = [&](const auto& share_at) {
    parallel_for(rows.size(), [&](std::size_t row) {
      const int y = static_cast<int>(row);
      for (int x = 0; x < columns.size(); ++x)
        patch.shares.at(x, y) = share_at(columns.begin + x, rows.begin + y);
    });
  };
  if (feather == 0) {
    fill([&](int x, int y) { return is_own(x, y) ? 1.0F : 0.0F; });
    return patch;
  }
  const PixelCounts own(grown(columns, feather, width), grown(rows, feather, height), is_own);
  const PixelCounts covered(grown(columns, feather, width), grown(rows, feather, height),
                            is_covered);
  fill([&](int x, int y) {
    const IndexRange across = grown({x, x + 1}, feather, width);
    const IndexRange up = grown({y, y + 1}, feather, height);
    return is_covered(x, y) ? own.within(across, up) / covered.within(across, up) : 0.0F;
  });
  return patch;
}

}  // namespace uvsplat
