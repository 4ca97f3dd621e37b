#include "engine/samples/thermal_noise.hpp"

#include <cmath>
#include <unordered_map>
#include <utility>
#include <vector>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

/// Runs of this length hold all but a few per cent of the noise of Hanning-smoothed channels.
constexpr std::size_t max_run_channels = 16;

/// Smoothing lowers the differences of single channels by at most this. If those of runs are higher
/// still, they hold fringes.
constexpr double max_smoothing_loss = 5;

struct RunMean {
  Complex value;
  float weight = 0;
};

/// Had both the same noise for their weight, this would be that of the first, twice.
void add_difference(const RunMean& own, const RunMean& neighbour, Scatter::Differences& sums) {
  if (own.weight == 0 || neighbour.weight == 0) return;
  const double squared_weight = std::pow(static_cast<double>(own.weight), 2);
  sums.squared_weight += squared_weight;
  sums.squares += squared_weight * std::norm(std::complex<double>(own.value - neighbour.value));
}

Scatter scatter_of(const SampleChunk& chunk, std::size_t number, const HostValues<float>& values) {
  const std::size_t channels = chunk.channels();
  const std::size_t runs =
      std::min(channels, std::max<std::size_t>(2, (channels - 1) / max_run_channels + 1));
  Scatter scatter;
  std::vector<RunMean> means(runs);
  std::unordered_map<std::int64_t, std::vector<RunMean>> earlier;  // By baseline.
  for (std::size_t row = 0, index = 0; row < chunk.rows(); ++row) {
    RunMean channel_before;
    for (std::size_t run = 0; run < runs; ++run) {
      RunMean sum;
      for (const std::size_t end = row * channels + (run + 1) * channels / runs; index < end;
           ++index) {
        const RunMean own{values.at(chunk, number, index), chunk.weight[index]};
        sum.value += own.weight * own.value;
        sum.weight += own.weight;
        scatter.squared_channel_weight += static_cast<double>(own.weight) * own.weight;
        add_difference(own, std::exchange(channel_before, own), scatter.between_channels);
      }
      means[run] = {sum.weight > 0 ? sum.value / sum.weight : Complex(), sum.weight};
      scatter.weight += sum.weight;
      scatter.squared_weight += std::pow(static_cast<double>(sum.weight), 2);
      if (run > 0) add_difference(means[run], means[run - 1], scatter.in_frequency);
    }
    auto& last = earlier[std::int64_t{chunk.antenna1[row]} << 32 | chunk.antenna2[row]];
    for (std::size_t run = 0; run < last.size(); ++run)
      add_difference(means[run], last[run], scatter.in_time);
    last = means;
  }
  return scatter;
}

}  // namespace

Scatter& Scatter::operator+=(const Scatter& other) {
  weight += other.weight;
  squared_weight += other.squared_weight;
  squared_channel_weight += other.squared_channel_weight;
  for (const auto kind : {&Scatter::in_time, &Scatter::in_frequency, &Scatter::between_channels}) {
    (this->*kind).squared_weight += (other.*kind).squared_weight;
    (this->*kind).squares += (other.*kind).squares;
  }
  return *this;
}

std::optional<double> Scatter::noise_jy() const {
  const auto noise_from = [&](const Differences& kind, double squared_weights) -> double {
    if (kind.squared_weight <= 0.1 * squared_weights) return INFINITY;
    // A difference holds the variance of two runs' real and imaginary parts.
    return std::sqrt(kind.squares / kind.squared_weight / 4 * squared_weights) / weight;
  };
  const double of_runs =
      std::min(noise_from(in_time, squared_weight), noise_from(in_frequency, squared_weight));
  if (std::isinf(of_runs)) return {};
  const double of_channels = noise_from(between_channels, squared_channel_weight);
  return of_channels > 0 && max_smoothing_loss * of_channels < of_runs ? of_channels : of_runs;
}

Scatter measure_scatter(const SampleSet& samples, const HostValues<float>& values) {
  std::vector<Scatter> parts(samples.size());
  parallel_for(samples.size(),
               [&](std::size_t i) { parts[i] = scatter_of(samples[i], i, values); });
  Scatter all;
  for (const Scatter& part : parts) all += part;
  return all;
}

}  // namespace uvsplat
