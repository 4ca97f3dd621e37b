#include "compute/cpu/list_responses.hpp"

#include <array>
#include <cstring>

#include "engine/core/parallel.hpp"

namespace uvsplat::cpu {
namespace {

constexpr int piece_entries = 4;
constexpr std::size_t pieces_a_task = 2048;

}  // namespace

ListResponses::ListResponses(const PixelList& list, const HostImage& psf, std::span<float> room)
    : list_(list), psf_(psf), room_(room), kept_(list.x.size()), spare_(list.x.size()) {
  for (int entry = 0; entry < std::ssize(list.x); ++entry) {
    const auto goes_on = [&](const Piece& last) {
      return last.entries < piece_entries && last.y == list.y[entry] &&
             last.x + last.entries == list.x[entry];
    };
    if (pieces_.empty() || !goes_on(pieces_.back()))
      pieces_.push_back({list.x[entry], list.y[entry], entry, 0});
    ++pieces_.back().entries;
  }
}

const float* ListResponses::of(int entry) {
  if (kept_[entry]) return kept_[entry];
  float* response = spare_.data();
  if (room_.size() >= spare_.size()) {
    kept_[entry] = response = room_.data();
    room_ = room_.subspan(spare_.size());
  }
  parallel_blocks(pieces_.size(), pieces_a_task, [&](std::size_t first, std::size_t end) {
    gather(std::span(pieces_).subspan(first, end - first),
           psf_.geometry.centre_x() - list_.x[entry], psf_.geometry.centre_y() - list_.y[entry],
           response);
  });
  return response;
}

/// A piece is copied as one short vector, and the next piece overwrites what was too much. With no
/// branch to mispredict, the processor waits for many lines of the PSF at once.
void ListResponses::gather(std::span<const Piece> pieces, int shift_x, int shift_y,
                           float* response) const {
  static constexpr std::array<float, piece_entries> zeros{};
  const auto width = static_cast<unsigned>(psf_.geometry.width);
  const auto height = static_cast<unsigned>(psf_.geometry.height);
  const float* pixels = psf_.pixels.data();
  const int end = pieces.back().first_entry + pieces.back().entries;
  for (const Piece& piece : pieces) {
    // Left of the PSF and below it, these wrap round to large numbers.
    const unsigned x = piece.x + shift_x;
    const unsigned y = piece.y + shift_y;
    const std::size_t row = std::size_t{y} * width;
    const bool starts_inside = x < width;
    const bool ends_inside = x + piece_entries - 1 < width;
    if (starts_inside == ends_inside && width >= piece_entries &&
        piece.first_entry + piece_entries <= end) {
      const std::array sources{zeros.data(), pixels};
      const std::size_t inside = static_cast<std::size_t>(starts_inside) * (y < height ? 1 : 0);
      std::memcpy(response + piece.first_entry, sources[inside] + inside * (row + x), sizeof zeros);
      continue;
    }
    for (int i = 0; i < piece.entries; ++i)
      response[piece.first_entry + i] = x + i < width && y < height ? pixels[row + (x + i)] : 0;
  }
}

}  // namespace uvsplat::cpu
