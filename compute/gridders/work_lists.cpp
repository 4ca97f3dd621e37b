#include "compute/gridders/work_lists.hpp"

#include <algorithm>

#include "engine/gpu/commands.hpp"

namespace uvsplat::compute {

ListPlace WorkLists::reserve(std::size_t words) {
  constexpr std::size_t buffer_words = std::size_t{16} << 20;
  constexpr std::size_t aligned = gpu::binding_alignment / sizeof(std::uint32_t);
  if (words_.size() == buffers_.size() || words_.back() > buffer_words) words_.push_back(0);
  // A binding cannot be empty, even for a strategy that needs no list.
  const ListPlace place{words_.size() - 1, words_.back(), std::max<std::size_t>(words, 1)};
  words_.back() += gpu::groups_for(place.words, aligned) * aligned;
  return place;
}

void WorkLists::allocate() {
  while (buffers_.size() < words_.size())
    buffers_.emplace_back(device_, words_[buffers_.size()] * sizeof(std::uint32_t));
}

gpu::BufferRange WorkLists::range(const ListPlace& place) const {
  return buffers_[place.buffer].range(place.first * sizeof(std::uint32_t),
                                      place.words * sizeof(std::uint32_t));
}

}  // namespace uvsplat::compute
