#pragma once

#include <climits>
#include <functional>

#include "engine/raster/batches.hpp"
#include "engine/raster/sorting/items.hpp"

namespace uvsplat::raster {

/// How a gridder wants the device to order the samples of each slab of a batch: into groups by
/// round and kind, and those by `sequence`. sorting.h explains the numbers.
struct Ordering {
  int pixel_order = glsl::pixels_by_rows;
  int side_bits = 0;
  /// A round takes so many samples from each pixel, or from each row of a strip.
  int round_samples = 0;
  bool parts_crowds = false;
  /// Of a batch's shifts, if its sprites have any.
  std::function<Shift(const Batch&)> period;
  int sequence = glsl::sequence_of_pixels;
  glsl::WalkRules rules{max_run_samples, 0, 1, INT_MAX};
};

/// The samples of one round and one kind, in one slab of a batch.
struct SampleGroup {
  std::size_t batch = 0;  ///< Of the page's.
  int slab = 0;
  int round = 0;
  int kind = 0;
  IndexRange samples;  ///< Counted from the batch's first.
  CellBox cells;
  std::span<const glsl::Piece> pieces;
};

/// What the host knows of a page that the device has sorted.
class SortedPage {
 public:
  /// `items` are those of place.comp, and `table` is from upload_rows().
  SortedPage(gpu::Device& device, Items& items, std::size_t count, const gpu::Buffer& table,
             const SpriteLayout& layout, const Ordering& ordering, int batch_limit);
  SortedPage(const SortedPage&) = delete;
  SortedPage& operator=(const SortedPage&) = delete;

  const Items& items() const { return items_; }
  /// A batch's first item.
  int first_of(std::size_t batch) const { return firsts_[batch]; }

  std::vector<Batch> batches;
  std::vector<SampleGroup> groups;  ///< In the order of the items.

 private:
  /// One slab of one batch, and the first of the numbers that its groups may have.
  struct Part {
    std::size_t batch = 0;
    int slab = 0;
    std::uint32_t first_group = 0;
  };

  void find_batches(const std::vector<glsl::Piece>& pieces, int batch_limit);
  /// Returns the end of the groups' numbers.
  std::uint32_t deal(gpu::Device& device, const gpu::Buffer& table, const Ordering& ordering);
  void find_groups();
  CellBox cells_of(const glsl::Piece& piece, const Batch& batch) const;

  Items& items_;
  const SpriteLayout& layout_;
  std::vector<int> firsts_;
  std::vector<Part> parts_;
  std::vector<glsl::Piece> pieces_;
};

}  // namespace uvsplat::raster
