#include "engine/search/conditioning.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/parallel.hpp"

namespace uvsplat::search {
namespace {

/// A channel's power in one integration is cut to this many times the noise's. Rejecting it would
/// also lose the brightest bursts.
constexpr float most_power = 16;

/// The weighted least-squares line through one sample's values.
struct Line {
  double weight = 0;
  double weight_t = 0;
  double weight_tt = 0;
  std::complex<double> sum;
  std::complex<double> sum_t;

  void add(double t, Complex value, double w) {
    weight += w;
    weight_t += w * t;
    weight_tt += w * t * t;
    sum += w * std::complex<double>(value);
    sum_t += w * t * std::complex<double>(value);
  }
};

float median_of_positive(std::vector<float> values) {
  std::erase_if(values, [](float value) { return !(value > 0); });
  if (values.empty()) return 0;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// The ratio to the typical power that the mean power of `count` samples of noise does not reach.
float outlying_ratio(double count) {
  constexpr double least = 2;
  return static_cast<float>(std::max(least, 1 + 6 / std::sqrt(count) + 12 / count));
}

/// Leaves one baseline's unweighted differences in `change`.
void subtract_steady(Ring& ring, std::size_t channels, std::size_t baseline, StepRange block,
                     StepRange window) {
  std::vector<Line> lines(channels);
  const std::size_t row = baseline * channels;
  for (Step step = window.begin; step < window.end; ++step) {
    const Integration& data = ring[step];
    if (baseline >= data.baselines.size()) continue;
    const auto t = static_cast<double>(step - block.begin);
    for (std::size_t c = 0; c < channels; ++c)
      lines[c].add(t, data.value[row + c], data.weight[row + c]);
  }
  std::vector<Complex> level(channels);
  std::vector<Complex> slope(channels);
  for (std::size_t c = 0; c < channels; ++c) {
    const Line& line = lines[c];
    if (line.weight <= 0) continue;
    const double centre = line.weight_t / line.weight;
    const double spread = line.weight_tt - centre * line.weight_t;
    const std::complex<double> rise =
        spread > line.weight / 2 ? (line.sum_t - centre * line.sum) / spread : 0;
    slope[c] = Complex(rise);
    level[c] = Complex(line.sum / line.weight - centre * rise);
  }
  for (Step step = block.begin; step < block.end; ++step) {
    Integration& data = ring[step];
    const std::size_t baselines = data.baselines.size();
    if (baseline >= baselines) continue;
    const auto t = static_cast<float>(step - block.begin);
    for (std::size_t c = 0; c < channels; ++c)
      data.change[c * baselines + baseline] = data.value[row + c] - level[c] - t * slope[c];
  }
}

struct MeanPower {
  float sum = 0;
  int count = 0;

  void add(float power) {
    sum += power;
    ++count;
  }
  float mean() const { return count > 0 ? sum / static_cast<float>(count) : 0; }
};

/// Calls visit(channel, baseline, power in each part) for the samples with a weight.
template <class Visitor>
void for_each_power(const Integration& data, std::size_t channels, Visitor&& visit) {
  const std::size_t baselines = data.baselines.size();
  for (std::size_t c = 0; c < channels; ++c) {
    for (std::size_t b = 0; b < baselines; ++b) {
      const float weight = data.weight[b * channels + c];
      const Complex change = data.change[c * baselines + b];
      if (weight > 0)
        visit(c, b, weight * (change.real() * change.real() + change.imag() * change.imag()) / 2);
    }
  }
}

/// A burst raises every baseline alike, so these can be judged in each integration.
std::vector<char> outlying_baselines(const Integration& data,
                                     const std::vector<char>& bad_channels) {
  std::vector<MeanPower> powers(data.baselines.size());
  for_each_power(data, bad_channels.size(), [&](auto c, auto b, float power) {
    if (bad_channels[c] == 0) powers[b].add(power);
  });
  std::vector<float> means(powers.size());
  std::ranges::transform(powers, means.begin(), &MeanPower::mean);
  const float typical = median_of_positive(means);
  std::vector<char> outlying(powers.size());
  for (std::size_t b = 0; b < powers.size(); ++b) {
    outlying[b] = static_cast<char>(powers[b].count > 0 &&
                                    !(means[b] <= typical * outlying_ratio(powers[b].count)));
  }
  return outlying;
}

void measure_channels(Integration& data, std::size_t channels, const std::vector<char>& left_out) {
  std::vector<MeanPower> powers(channels);
  for_each_power(data, channels, [&](auto c, auto b, float power) {
    if (left_out[b] == 0) powers[c].add(power);
  });
  data.channel_power.resize(channels);
  std::ranges::transform(powers, data.channel_power.begin(), &MeanPower::mean);
}

struct Noise {
  float power = 1;  ///< In units of the inverse weights.
  std::vector<char> outlying_channels;
};

/// A channel is judged by its median over the block, which a burst does not move.
Noise measure_noise(const Ring& ring, std::size_t channels, StepRange block,
                    std::size_t baselines) {
  std::vector<float> levels(channels);
  std::vector<float> history(block.size());
  for (std::size_t c = 0; c < channels; ++c) {
    for (int i = 0; i < block.size(); ++i) history[i] = ring[block.begin + i].channel_power[c];
    levels[c] = median_of_positive(history);
  }
  const auto count = static_cast<float>(std::max<std::size_t>(baselines, 1));
  const float most =
      median_of_positive(levels) * outlying_ratio(count * static_cast<float>(block.size()) / 2);
  Noise noise{.outlying_channels = std::vector<char>(channels)};
  MeanPower kept;
  for (std::size_t c = 0; c < channels; ++c) {
    noise.outlying_channels[c] = static_cast<char>(levels[c] > most);
    if (levels[c] > 0 && levels[c] <= most) kept.add(levels[c]);
  }
  // The median of a mean of squares lies a little below its mean.
  if (kept.count > 0) noise.power = kept.mean() / (1 - 1 / (3 * count));
  return noise;
}

Rejections apply_weights(Integration& data, const Noise& noise, const std::vector<char>& left_out) {
  const std::size_t channels = noise.outlying_channels.size();
  const std::size_t baselines = data.baselines.size();
  Rejections counts;
  data.channel_weight.assign(channels, 0);
  for (std::size_t c = 0; c < channels; ++c) {
    const float power = data.channel_power[c] /= noise.power;
    const float limiter = power > most_power ? std::sqrt(most_power / power) : 1;
    float total = 0;
    for (std::size_t b = 0; b < baselines; ++b) {
      float weight = data.weight[b * channels + c] / noise.power;
      counts.samples += weight > 0 ? 1 : 0;
      if (weight > 0 && (noise.outlying_channels[c] != 0 || left_out[b] != 0)) {
        ++(noise.outlying_channels[c] != 0 ? counts.in_channels : counts.in_baselines);
        weight = 0;
      }
      Complex& change = data.change[c * baselines + b];
      change = weight > 0 ? change * (weight * limiter) : 0;
      total += weight;
    }
    data.channel_weight[c] = total;
  }
  return counts;
}

}  // namespace

void condition(Ring& ring, int channels, StepRange block, StepRange window,
               Rejections& rejections) {
  std::size_t baselines = 0;
  for (Step step = block.begin; step < block.end; ++step) {
    ring[step].change.resize(ring[step].value.size());
    baselines = std::max(baselines, ring[step].baselines.size());
  }
  constexpr std::size_t baselines_per_task = 32;
  parallel_blocks(baselines, baselines_per_task, [&](std::size_t first, std::size_t end) {
    for (std::size_t b = first; b < end; ++b) subtract_steady(ring, channels, b, block, window);
  });

  std::vector<std::vector<char>> left_out(block.size());
  const auto integration = [&](std::size_t i) -> Integration& {
    return ring[block.begin + static_cast<Step>(i)];
  };
  Noise noise{.outlying_channels = std::vector<char>(channels)};
  const auto judge = [&] {
    parallel_for(left_out.size(), [&](std::size_t i) {
      left_out[i] = outlying_baselines(integration(i), noise.outlying_channels);
      measure_channels(integration(i), channels, left_out[i]);
    });
    noise = measure_noise(ring, channels, block, baselines);
  };
  judge();
  // A bad channel raises every baseline's power, and so hides the bad ones among them.
  if (std::ranges::count(noise.outlying_channels, 1) > 0) judge();
  std::vector<Rejections> counts(block.size());
  parallel_for(counts.size(), [&](std::size_t i) {
    counts[i] = apply_weights(integration(i), noise, left_out[i]);
  });
  for (const Rejections& count : counts) {
    rejections.samples += count.samples;
    rejections.in_channels += count.in_channels;
    rejections.in_baselines += count.in_baselines;
  }
}

}  // namespace uvsplat::search
