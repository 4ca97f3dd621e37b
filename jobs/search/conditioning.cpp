#include "jobs/search/conditioning.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/parallel.hpp"
#include "jobs/search/power.hpp"
#include "jobs/search/steady_sky.hpp"

namespace uvsplat::search {
namespace {

/// Calls visit(channel, baseline, power in each part) for the samples with a weight.
template <class Visitor>
void for_each_power(const Integration& data, std::size_t channels, Visitor&& visit) {
  const std::size_t baselines = data.baselines.size();
  for (std::size_t c = 0; c < channels; ++c) {
    for (std::size_t b = 0; b < baselines; ++b) {
      const float weight = data.weight[b * channels + c];
      const Complex change = data.change[c * baselines + b];
      if (weight > 0) visit(c, b, power_of(change, weight));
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
  const float max_level =
      median_of_positive(levels) * outlying_ratio(count * static_cast<float>(block.size()) / 2);
  Noise noise{.outlying_channels = std::vector<char>(channels)};
  MeanPower kept;
  for (std::size_t c = 0; c < channels; ++c) {
    noise.outlying_channels[c] = static_cast<char>(levels[c] > max_level);
    if (levels[c] > 0 && levels[c] <= max_level) kept.add(levels[c]);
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
    const float limiter = limiter_for(data.channel_power[c] /= noise.power);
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
  subtract_steady_sky(ring, channels, block, window);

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
