#include "engine/clean/kept_image.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "engine/core/index_range.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t kept_rows_a_task = 32;
constexpr int kept_block_pixels = 256;

/// In whole blocks, each of which the compiler tests with vector code.
IndexRange columns_with_flux(const float* row, int width) {
  IndexRange columns;
  for (int first = 0; first < width; first += kept_block_pixels) {
    const IndexRange block{first, std::min(first + kept_block_pixels, width)};
    std::uint32_t bits = 0;
    for (int x = block.begin; x < block.end; ++x) bits |= std::bit_cast<std::uint32_t>(row[x]);
    if (bits != 0) columns = hull(columns, block);
  }
  return columns;
}

}  // namespace

void KeptImage::keep() {
  HostImage* host = image_.host_pixels();
  if (!host) {
    if (!on_device_) on_device_ = backend_.make_image(image_.geometry());
    return backend_.copy(image_, *on_device_);
  }
  rows_.resize(host->geometry.height);
  parallel_blocks(rows_.size(), kept_rows_a_task, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      const float* row = &host->at(0, y);
      const IndexRange columns = columns_with_flux(row, host->geometry.width);
      rows_[y].first_x = columns.begin;
      rows_[y].values.assign(row + columns.begin, row + columns.end);
    }
  });
}

void KeptImage::put_back() const {
  if (on_device_) return backend_.copy(*on_device_, image_);
  backend_.clear(image_);
  for (int y = 0; y < std::ssize(rows_); ++y)
    std::ranges::copy(rows_[y].values, &image_.host_pixels()->at(rows_[y].first_x, y));
}

}  // namespace uvsplat
