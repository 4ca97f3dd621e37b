#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "engine/core/host_image.hpp"
#include "engine/core/index_range.hpp"
#include "engine/core/polygon.hpp"

namespace uvsplat {

/// A rectangle of an image, with one facet's share of each pixel.
struct FacetPatch {
  int first_x = 0;
  int first_y = 0;
  HostImage shares;
};

/// Which facet each pixel of an image belongs to.
class FacetLayout {
 public:
  static constexpr std::size_t max_facets = 10000;

  /// The outlines are in pixels. As in WSClean, their corners are rounded, and a pixel on an edge
  /// goes to the facet on its right or above it. Where facets overlap, the first has the pixel.
  FacetLayout(std::span<const std::vector<Point>> outlines, const ImageGeometry& geometry);

  const ImageGeometry& geometry() const { return geometry_; }
  std::optional<std::size_t> owner(int x, int y) const;
  std::size_t pixels_of(std::size_t facet) const { return facets_[facet].pixels; }
  /// Neither counts the slivers that rounding leaves along an edge.
  std::size_t overlapping_pixels() const { return overlapping_; }
  std::size_t uncovered_pixels() const { return uncovered_; }

  /// Of a facet that has pixels. It fades out over `feather` pixels on each side of an edge, and
  /// the shares of all facets add up to 1.
  FacetPatch patch(std::size_t facet, int feather) const;
  /// Leaves a facet's pixels to none.
  void remove(std::size_t facet);

 private:
  struct Extent {
    IndexRange columns;
    IndexRange rows;
    std::size_t pixels = 0;
  };

  std::size_t index(int x, int y) const {
    return static_cast<std::size_t>(y) * geometry_.width + x;
  }
  void paint(std::vector<Point> corners, std::uint16_t mark);
  void close_slivers();
  void measure();

  ImageGeometry geometry_;
  std::vector<std::uint16_t> marks_;  ///< For each pixel, its facet's number from 1, or 0.
  std::vector<Extent> facets_;
  std::size_t overlapping_ = 0;
  std::size_t uncovered_ = 0;
};

}  // namespace uvsplat
