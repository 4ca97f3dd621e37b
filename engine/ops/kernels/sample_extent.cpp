#include "engine/ops/kernels/sample_extent.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/parallel.hpp"

namespace uvsplat {

SampleExtent& SampleExtent::operator+=(const SampleExtent& other) {
  if (other.count == 0) return *this;
  if (count == 0) return *this = other;
  count += other.count;
  max_u = std::max(max_u, other.max_u);
  max_v = std::max(max_v, other.max_v);
  min_w = std::min(min_w, other.min_w);
  max_w = std::max(max_w, other.max_w);
  min_uv = std::min(min_uv, other.min_uv);
  max_uv = std::max(max_uv, other.max_uv);
  return *this;
}

namespace {

SampleExtent extent_of_rows(const SampleChunk& chunk, const std::vector<double>& scales,
                            std::size_t first, std::size_t end) {
  const auto [lowest, highest] = std::ranges::minmax_element(scales);
  SampleExtent extent{.min_w = HUGE_VAL, .min_uv = HUGE_VAL};
  for (std::size_t row = first; row < end; ++row) {
    const float* weight = chunk.weight.data() + row * scales.size();
    std::uint32_t count = 0;
    for (std::size_t i = 0; i < scales.size(); ++i) count += weight[i] > 0 ? 1 : 0;
    if (count == 0) continue;
    double low = *lowest;
    double high = *highest;
    if (count < scales.size()) {
      std::swap(low, high);
      for (std::size_t i = 0; i < scales.size(); ++i) {
        if (weight[i] == 0) continue;
        low = std::min(low, scales[i]);
        high = std::max(high, scales[i]);
      }
    }
    const auto [u, v, w] = chunk.uvw_m[row];
    const double length = std::sqrt(u * u + v * v);
    extent.count += count;
    extent.max_u = std::max(extent.max_u, std::abs(u) * high);
    extent.max_v = std::max(extent.max_v, std::abs(v) * high);
    extent.min_w = std::min(extent.min_w, std::abs(w) * low);
    extent.max_w = std::max(extent.max_w, std::abs(w) * high);
    extent.min_uv = std::min(extent.min_uv, length * low);
    extent.max_uv = std::max(extent.max_uv, length * high);
  }
  return extent.count > 0 ? extent : SampleExtent();
}

}  // namespace

SampleExtent measure_extent(const SampleChunk& chunk) {
  const std::vector<double> scales = chunk.inverse_wavelengths();
  const std::size_t block = (1 << 16) / (scales.size() + 1) + 1;
  std::vector<SampleExtent> parts(chunk.rows() / block + 1);
  parallel_blocks(chunk.rows(), block, [&](std::size_t first, std::size_t end) {
    parts[first / block] = extent_of_rows(chunk, scales, first, end);
  });
  SampleExtent extent;
  for (const SampleExtent& part : parts) extent += part;
  return extent;
}

SampleExtent measure_extent(const SampleSet& samples) {
  std::vector<SampleExtent> parts(samples.size());
  parallel_for(samples.size(), [&](std::size_t i) { parts[i] = measure_extent(samples[i]); });
  SampleExtent extent;
  for (const SampleExtent& part : parts) extent += part;
  return extent;
}

}  // namespace uvsplat
