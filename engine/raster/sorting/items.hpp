#pragma once

#include <vector>

#include "engine/gpu/commands.hpp"
#include "shaders/sorting/sorting.h"

namespace uvsplat::raster {

inline gpu::Workgroups sorting_groups(std::size_t invocations) {
  return {gpu::groups_for(invocations, glsl::sorting_workgroup)};
}

/// A uvec4 on the device for each sample of a page, as sorting.h describes them, and a spare array
/// of the same size.
class Items {
 public:
  Items(gpu::Device& device, std::size_t capacity);

  gpu::BufferRange range() const { return items_.whole(); }
  gpu::BufferRange spare() const { return spare_.whole(); }
  void swap_with_spare() { std::swap(items_, spare_); }

  /// Sorts the first `count`, whose x and y are at most these. Equal items keep their order.
  void sort(std::size_t count, std::uint32_t max_x, std::uint32_t max_y);
  /// The pieces of the first `count`, in order. It waits for the device.
  std::vector<glsl::Piece> survey(std::size_t count, const glsl::WalkRules& rules) const;
  /// Writes the stretches of pieces that a survey by the same rules found.
  void list(std::span<const glsl::Listing> listings, const glsl::WalkRules& rules, bool as_sprites,
            const gpu::BufferRange& target) const;

 private:
  gpu::Device& device_;
  gpu::Buffer items_;
  gpu::Buffer spare_;
  gpu::Buffer counts_;
};

}  // namespace uvsplat::raster
