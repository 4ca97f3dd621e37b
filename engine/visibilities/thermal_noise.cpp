#include "engine/visibilities/thermal_noise.hpp"

#include <cmath>
#include <unordered_map>
#include <vector>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

struct Scatter {
  double squared_weight = 0;         ///< Of all samples.
  double paired_squared_weight = 0;  ///< Of those with a neighbour.
  double squared_difference = 0;     ///< Times the squared weight.
};

Scatter measure_scatter(const SampleChunk& chunk) {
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

std::optional<double> estimate_thermal_noise_jy(const SampleSet& samples) {
  std::vector<Scatter> parts(samples.size());
  parallel_for(samples.size(), [&](std::size_t i) { parts[i] = measure_scatter(samples[i]); });
  Scatter all;
  for (const Scatter& part : parts) {
    all.squared_weight += part.squared_weight;
    all.paired_squared_weight += part.paired_squared_weight;
    all.squared_difference += part.squared_difference;
  }
  if (all.paired_squared_weight <= 0.1 * all.squared_weight) return {};
  // A difference holds the variance of two samples' real and imaginary parts.
  const double variance = all.squared_difference / all.paired_squared_weight / 4;
  return std::sqrt(variance * all.squared_weight) / total_weight(samples);
}

}  // namespace uvsplat
