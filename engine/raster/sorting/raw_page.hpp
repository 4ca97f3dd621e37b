#pragma once

#include <vector>

#include "engine/gpu/buffer.hpp"
#include "engine/raster/sprite_layout.hpp"

namespace uvsplat::raster {

/// Rows that follow one another in the input, and that the device sorts together. Its samples, the
/// dropped ones too, are numbered in the input's order.
struct RawPage {
  struct Rows {
    std::size_t chunk = 0;
    std::size_t first = 0;
    std::size_t count = 0;
  };

  std::vector<Rows> spans;
  std::size_t samples = 0;
};

/// The most samples in a page, and so the most channels in a row.
std::size_t max_page_samples(const gpu::Device& device);

/// The cuts depend on the rows alone, and not on how those are held in chunks.
std::vector<RawPage> cut_into_pages(const SampleSet& samples, const gpu::Device& device);

/// The page's values and then its weights, as they are.
gpu::Buffer upload_raw(gpu::Device& device, const SampleSet& samples, const RawPage& page);
/// Copies a value for each of the page's samples to the host, but for those that are dropped.
void download_raw(const gpu::Buffer& values, const SampleSet& samples, const RawPage& page,
                  ChunkValues& result);

/// What rows.glsl makes of a page's rows.
struct RowTable {
  const SpriteLayout& layout;
  double n_centre = 0;
  double reference_hz = 0;  ///< Of the Taylor weights, if those are needed.
  bool with_tracks = false;
};
gpu::Buffer upload_rows(gpu::Device& device, const SampleSet& samples, const RawPage& page,
                        const RowTable& table);

/// Along each side of the grid.
inline int tile_count(const SpriteLayout& layout) {
  return 2 * layout.origin_pixel / tile_pixels;
}

}  // namespace uvsplat::raster
