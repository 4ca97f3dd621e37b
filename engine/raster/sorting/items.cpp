#include "engine/raster/sorting/items.hpp"

#include <algorithm>
#include <bit>

#include "engine/gpu/device.hpp"
#include "spirv/sorting.hpp"

namespace uvsplat::raster {
namespace {

constexpr std::size_t word_bytes = sizeof(std::uint32_t);

std::size_t radix_blocks(std::size_t count) {
  return gpu::groups_for(count, glsl::radix_block * glsl::scan_step) * glsl::scan_step;
}

}  // namespace

Items::Items(gpu::Device& device, std::size_t capacity)
    : device_(device),
      items_(device, capacity * 4 * word_bytes),
      spare_(device, items_.bytes()),
      counts_(device, (1 + radix_blocks(capacity)) * glsl::digit_values * word_bytes) {}

void Items::sort(std::size_t count, std::uint32_t max_x, std::uint32_t max_y) {
  gpu::Commands& commands = device_.commands();
  const std::size_t blocks = radix_blocks(count);
  glsl::RadixParameters pass{static_cast<std::uint32_t>(count), static_cast<int>(blocks),
                             static_cast<int>(std::bit_width(max_x))};
  const int bits = pass.x_bits + static_cast<int>(std::bit_width(max_y));
  for (; pass.shift < bits; pass.shift += glsl::digit_bits) {
    commands.dispatch({embedded::sorting_radix_count_comp}, {range(), counts_.whole()}, pass,
                      {blocks});
    commands.dispatch({embedded::sorting_radix_scan_comp}, {counts_.whole()}, pass, {1});
    commands.dispatch({embedded::sorting_radix_scatter_comp}, {range(), counts_.whole(), spare()},
                      pass, {gpu::groups_for(count, glsl::radix_block)});
    commands.submit();
    swap_with_spare();
  }
}

std::vector<glsl::Piece> Items::survey(std::size_t count, const glsl::WalkRules& rules) const {
  const std::size_t blocks = gpu::groups_for(count, glsl::walk_block);
  // Seldom are there more, and then the survey is run again.
  auto found = static_cast<std::uint32_t>(std::min(count, 4 * blocks + 1024));
  std::vector<glsl::Piece> pieces;
  while (found > pieces.size()) {
    pieces.resize(found);
    const gpu::Buffer buffer(device_, word_bytes + std::span(pieces).size_bytes());
    device_.commands().fill(buffer.range(0, word_bytes));
    device_.commands().dispatch(
        {embedded::sorting_survey_comp}, {range(), buffer.whole()},
        glsl::WalkParameters{static_cast<std::uint32_t>(count), found, 0, rules},
        sorting_groups(blocks));
    buffer.read_parts(buffer.bytes(), buffer.bytes(), [&](auto whole, std::size_t /*offset*/) {
      std::memcpy(&found, whole.data(), word_bytes);
      std::memcpy(pieces.data(), whole.data() + word_bytes, whole.size() - word_bytes);
    });
  }
  pieces.resize(found);
  std::ranges::sort(pieces, {}, &glsl::Piece::first);
  return pieces;
}

void Items::list(std::span<const glsl::Listing> listings, const glsl::WalkRules& rules,
                 bool as_sprites, const gpu::BufferRange& target) const {
  const gpu::Buffer uploaded = gpu::upload(device_, listings);
  device_.commands().dispatch({embedded::sorting_list_comp}, {range(), uploaded.whole(), target},
                              glsl::WalkParameters{static_cast<std::uint32_t>(listings.size()), 0,
                                                   as_sprites ? 1 : 0, rules},
                              sorting_groups(listings.size()));
}

}  // namespace uvsplat::raster
