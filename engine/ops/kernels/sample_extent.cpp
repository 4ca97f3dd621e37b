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

SampleExtent measure_extent(const SampleChunk& chunk) {
  const std::vector<double> scales = chunk.inverse_wavelengths();
  const auto [lowest, highest] = std::ranges::minmax_element(scales);
  SampleExtent extent;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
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
    extent += {
        count,        std::abs(u) * high, std::abs(v) * high, std::abs(w) * low, std::abs(w) * high,
        length * low, length * high};
  }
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
