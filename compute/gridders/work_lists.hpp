#pragma once

#include <vector>

#include "engine/gpu/buffer.hpp"

namespace uvsplat::compute {

/// Some words in one of the buffers of WorkLists.
struct ListPlace {
  std::size_t buffer = 0;
  std::size_t first = 0;
  std::size_t words = 0;
};

/// The launches' work lists, which share a few buffers. Each of those fits one binding.
class WorkLists {
 public:
  explicit WorkLists(gpu::Device& device) : device_(device) {}

  /// Room for a list, where a binding can start.
  ListPlace reserve(std::size_t words);
  /// Makes the buffers for all that was reserved.
  void allocate();

  gpu::Buffer& buffer(std::size_t index) { return buffers_[index]; }
  gpu::BufferRange range(const ListPlace& place) const;

 private:
  gpu::Device& device_;
  std::vector<std::size_t> words_;  ///< Of each buffer, made or not.
  std::vector<gpu::Buffer> buffers_;
};

}  // namespace uvsplat::compute
