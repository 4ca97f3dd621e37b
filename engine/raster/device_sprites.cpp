#include "engine/raster/device_sprites.hpp"

#include <algorithm>
#include <tuple>

#include "engine/gpu/device.hpp"
#include "engine/raster/sprites.hpp"

namespace uvsplat::raster {

DeviceSprites::DeviceSprites(gpu::Device& device, DeviceSamples& samples,
                             const SpriteLayout& layout, int touched_planes,
                             const RunContext& context) {
  if (!samples.suit_device()) {
    const auto arrange = [&](std::span<Batch> batches, std::span<ChannelRun> /*runs*/) {
      add_sprites(batches, layout, touched_planes, device.info());
    };
    samples.sort_on_host(arrange, context);
    upload(device, samples.batches());
    return;
  }
  Ordering ordering;
  ordering.round_samples = sprites_per_round * max_samples_per_sprite;
  ordering.period = [&](const Batch& batch) { return gpu_period(batch, layout, touched_planes); };
  ordering.rules.stretch_samples = max_samples_per_sprite;
  samples.sort_on_device(
      ordering, [&](SortedPage& page) { list(device, page, ordering.rules); }, context);
}

gpu::BufferRange DeviceSprites::range(std::size_t batch, IndexRange sprites) const {
  const Place& at = places_[batch];
  return pages_[at.page].range((at.first + sprites.begin) * sizeof(Sprite),
                               sprites.size() * sizeof(Sprite));
}

void DeviceSprites::upload(gpu::Device& device, std::span<const Batch> batches) {
  constexpr std::size_t page_sprites = std::size_t{4} << 20;
  for (std::size_t first = 0; first < batches.size(); first = places_.size()) {
    std::size_t count = 0;
    while (places_.size() < batches.size() && count < page_sprites) {
      places_.push_back({pages_.size(), count});
      count += batches[places_.size() - 1].sprites.size();
    }
    gpu::Buffer& buffer = pages_.emplace_back(device, count * sizeof(Sprite));
    buffer.write_parts(buffer.bytes(), buffer.bytes(), [&](auto whole, std::size_t /*offset*/) {
      for (std::size_t i = first; i < places_.size(); ++i) {
        std::ranges::copy(batches[i].sprites,
                          reinterpret_cast<Sprite*>(whole.data()) + places_[i].first);
      }
    });
  }
}

void DeviceSprites::list(gpu::Device& device, SortedPage& page, const glsl::WalkRules& rules) {
  std::ranges::stable_sort(page.groups, {}, [](const SampleGroup& group) {
    return std::tuple(group.batch, group.round, group.kind);
  });
  std::vector<glsl::Listing> listings;
  std::uint32_t count = 0;
  for (const SampleGroup& group : page.groups) {
    std::vector<SpriteGroup>& groups = page.batches[group.batch].groups;
    if (groups.empty()) places_.push_back({pages_.size(), count});
    const Shift shift{group.kind % 2, group.kind / 2};
    const auto first = static_cast<int>(count - places_.back().first);
    for (const glsl::Piece& piece : group.pieces) {
      listings.push_back({piece.first, piece.end, page.first_of(group.batch),
                          ~static_cast<std::uint32_t>(shift.y * tile_pixels + shift.x),
                          count * std::uint32_t{sizeof(Sprite) / sizeof(std::uint32_t)}});
      count += piece.stretches;
    }
    const auto end = static_cast<int>(count - places_.back().first);
    groups.push_back({group.round, shift, group.slab, {first, end}, group.cells});
  }
  page.items().list(listings, rules, true,
                    pages_.emplace_back(device, count * sizeof(Sprite)).whole());
}

}  // namespace uvsplat::raster
