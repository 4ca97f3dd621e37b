#include "engine/samples/thermal_noise.hpp"

#include <cmath>
#include <unordered_map>
#include <vector>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

Scatter scatter_of(const SampleChunk& chunk) {
  Scatter scatter;
  const auto add = [&](std::size_t index, std::size_t neighbour) {
    const double squared_weight = std::pow(static_cast<double>(chunk.weight[index]), 2);
    scatter.squared_weight += squared_weight;
    if (neighbour == index || chunk.weight[neighbour] == 0) return;
    const std::complex<double> difference = chunk.value[index] - chunk.value[neighbour];
    scatter.paired_squared_weight += squared_weight;
    scatter.squared_difference += squared_weight * std::norm(difference);
  };
  std::unordered_map<std::int64_t, std::size_t> last_row;
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const std::size_t first = row * chunk.channels();
    const std::int64_t baseline = std::int64_t{chunk.antenna1[row]} << 32 | chunk.antenna2[row];
    std::size_t& earlier = last_row.try_emplace(baseline, first).first->second;
    add(first, earlier);
    earlier = first;
    for (std::size_t i = first + 1; i < first + chunk.channels(); ++i) add(i, i - 1);
  }
  return scatter;
}

}  // namespace

Scatter& Scatter::operator+=(const Scatter& other) {
  squared_weight += other.squared_weight;
  paired_squared_weight += other.paired_squared_weight;
  squared_difference += other.squared_difference;
  return *this;
}

std::optional<double> Scatter::noise_jy(double weight) const {
  if (paired_squared_weight <= 0.1 * squared_weight) return {};
  // A difference holds the variance of two samples' real and imaginary parts.
  const double variance = squared_difference / paired_squared_weight / 4;
  return std::sqrt(variance * squared_weight) / weight;
}

Scatter measure_scatter(const SampleSet& samples) {
  std::vector<Scatter> parts(samples.size());
  parallel_for(samples.size(), [&](std::size_t i) { parts[i] = scatter_of(samples[i]); });
  Scatter all;
  for (const Scatter& part : parts) all += part;
  return all;
}

}  // namespace uvsplat
