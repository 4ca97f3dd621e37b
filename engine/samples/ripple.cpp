#include "engine/samples/ripple.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

using ShareByTime = std::map<double, double>;

double hann(double place, double low, double high) {
  if (place <= low || place >= high) return 0;
  return std::pow(std::sin(pi * (place - low) / (high - low)), 2);
}

/// The run of times whose shares stand furthest above a fraction of the largest.
RippleSource strongest_span(std::pair<int, int> antennas, const ShareByTime& shares) {
  const double bar =
      0.2 * std::ranges::max_element(shares, {}, &ShareByTime::value_type::second)->second;
  RippleSource best;
  RippleSource run{{antennas.first, antennas.second}};
  double best_excess = 0;
  double excess = 0;
  for (const auto& [time_s, share] : shares) {
    if (excess <= 0) {
      run.span.start_s = time_s;
      run.share = excess = 0;
    }
    run.span.end_s = time_s;
    run.share += share;
    excess += share - bar;
    if (excess > best_excess) std::tie(best, best_excess) = std::pair(run, excess);
  }
  return best;
}

}  // namespace

HostImage ripple_pattern(const HostImage& residual, const Bounds& box) {
  const ImageGeometry& geometry = residual.geometry;
  HostImage pattern(geometry);
  double sum = 0;
  double area = 0;
  for (int y = 0; y < geometry.height; ++y) {
    const double along_y = hann(y, box.low.y, box.high.y);
    for (int x = 0; x < geometry.width && along_y > 0; ++x) {
      const double window = geometry.on_sky(x, y) ? along_y * hann(x, box.low.x, box.high.x) : 0;
      pattern.at(x, y) = static_cast<float>(window);
      sum += window * residual.at(x, y);
      area += window;
    }
  }
  const auto mean = static_cast<float>(area > 0 ? sum / area : 0);
  for (std::size_t i = 0; i < geometry.pixels(); ++i)
    pattern.pixels[i] *= residual.pixels[i] - mean;
  return pattern;
}

ChunkShares ripple_shares(const SampleSet& samples, const ChunkValues& model,
                          const ChunkValues& pattern) {
  const double weight_scale = 1 / total_weight(samples);
  ChunkShares shares;
  double total = 0;
  for (std::size_t c = 0; c < samples.size(); ++c) {
    const SampleChunk& chunk = samples[c];
    BulkVector<float>& terms = shares.emplace_back(chunk.size());
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      const Complex left = chunk.value[i] - (model.empty() ? Complex() : model[c][i]);
      const double product =
          left.real() * pattern[c][i].real() + left.imag() * pattern[c][i].imag();
      terms[i] = static_cast<float>(chunk.weight[i] * weight_scale * product);
      total += terms[i];
    }
  }
  for (BulkVector<float>& terms : shares) {
    for (float& term : terms) term = total > 0 ? static_cast<float>(term / total) : 0;
  }
  return shares;
}

std::vector<RippleSource> rank_baselines(const SampleSet& samples, const ChunkShares& shares,
                                         std::size_t count) {
  std::map<std::pair<int, int>, ShareByTime> baselines;
  for (std::size_t c = 0; c < samples.size(); ++c) {
    const SampleChunk& chunk = samples[c];
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      double share = 0;
      for (std::size_t i = 0; i < chunk.channels(); ++i)
        share += shares[c][row * chunk.channels() + i];
      if (share == 0) continue;
      baselines[std::minmax(chunk.antenna1[row], chunk.antenna2[row])][chunk.time_s[row]] += share;
    }
  }
  std::vector<RippleSource> sources;
  for (const auto& [antennas, by_time] : baselines) {
    const RippleSource source = strongest_span(antennas, by_time);
    if (source.share > 0) sources.push_back(source);
  }
  std::ranges::sort(sources, std::greater(), &RippleSource::share);
  sources.resize(std::min(count, sources.size()));
  return sources;
}

}  // namespace uvsplat
