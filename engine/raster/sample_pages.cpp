#include "engine/raster/sample_pages.hpp"

#include <algorithm>

#include "engine/gpu/device.hpp"

namespace uvsplat::raster {

int SamplePages::batch_limit(std::size_t products) const {
  // With several products, a Measured is read as two texels.
  const std::uint32_t texels = device_.limits().texel_buffer_elements / (products > 1 ? 2 : 1);
  return static_cast<int>(std::min<std::uint32_t>(texels, max_batch_samples));
}

void SamplePages::add_page(std::span<Batch> batches) {
  // A binding can start at any multiple of so many elements, even of the smallest.
  constexpr std::size_t aligned = gpu::binding_alignment / sizeof(std::uint32_t);
  const auto first = static_cast<int>(batches_.size());
  Page page{{first, first + static_cast<int>(batches.size())}};
  for (Batch& batch : batches) {
    offsets_.push_back({pages_.size(), page.samples});
    page.samples += gpu::groups_for(batch.samples, aligned) * aligned;
    batches_.push_back(std::move(batch));
  }
  pages_.push_back(page);
}

void SamplePages::complete(SampleArray& array, std::size_t sample_bytes) const {
  while (array.size() < pages_.size())
    array.emplace_back(device_, pages_[array.size()].samples * sample_bytes);
}

SampleArray SamplePages::make_array(std::size_t sample_bytes) const {
  SampleArray array;
  complete(array, sample_bytes);
  return array;
}

gpu::BufferRange SamplePages::part(const SampleArray& array, std::size_t batch) const {
  const Offset& at = offsets_[batch];
  const std::size_t sample_bytes = array[at.page].bytes() / pages_[at.page].samples;
  return array[at.page].range(at.sample * sample_bytes, batches_[batch].samples * sample_bytes);
}

}  // namespace uvsplat::raster
