#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include "engine/core/celestial.hpp"
#include "engine/core/parallel.hpp"
#include "engine/sky/smooth_image.hpp"
#include "engine/sky/telescopes/beam_steps.hpp"
#include "engine/sky/telescopes/station_beams.hpp"

namespace uvsplat {
namespace {

constexpr int beam_nodes = 32;

/// The samples of one kind, in one step of time and frequency.
struct BeamGroup {
  std::size_t input = 0;
  std::size_t pointing = 0;
  std::size_t stations = 0;
  std::vector<double> baselines;  ///< Their weights, as [first · stations + second].
  double weight = 0;
  // Weighted sums.
  double time_s = 0;
  double hz = 0;
};

std::vector<BeamGroup> group_by_beam(const StationBeams& beams, const SampleSet& samples,
                                     const BeamSteps& steps) {
  std::map<std::tuple<std::size_t, std::int64_t, std::int64_t>, BeamGroup> groups;
  for (const SampleChunk& chunk : samples) {
    const std::size_t kind = beams.kind_of(chunk.input, chunk.pointing);
    const std::size_t stations = beams.stations(chunk.input);
    const std::vector<double>& all_hz = chunk.frequency_hz;
    for (std::size_t begin = 0, end = 0; begin < all_hz.size(); begin = end) {
      const std::int64_t band = steps.of_frequency(all_hz[begin]);
      while (end < all_hz.size() && steps.of_frequency(all_hz[end]) == band) ++end;
      BeamGroup* group = nullptr;
      for (std::size_t row = 0; row < chunk.rows(); ++row) {
        if (row == 0 || chunk.time_s[row] != chunk.time_s[row - 1]) {
          group = &groups[{kind, steps.of_time(chunk.time_s[row]), band}];
          if (group->baselines.empty())
            *group = {chunk.input, chunk.pointing, stations,
                      std::vector<double>(stations * stations)};
        }
        const auto [first, second] = std::minmax(chunk.antenna1[row], chunk.antenna2[row]);
        if (first < 0 || std::cmp_greater_equal(second, stations)) continue;
        double weight = 0;
        for (std::size_t channel = begin; channel < end; ++channel) {
          const double own = chunk.weight[row * all_hz.size() + channel];
          weight += own;
          group->hz += own * all_hz[channel];
        }
        group->baselines[first * stations + second] += weight;
        group->weight += weight;
        group->time_s += weight * chunk.time_s[row];
      }
    }
  }
  std::vector<BeamGroup> kept;
  for (auto& [key, group] : groups) {
    if (group.weight > 0) kept.push_back(std::move(group));
  }
  return kept;
}

/// Adds Σ weight · ½ Re trace(J₁ J₂ᴴ) in each direction.
void add_group_power(const StationBeams& beams, const BeamGroup& group,
                     std::span<const SkyDirection> directions, std::span<double> sums) {
  const double hz = group.hz / group.weight;
  // Channels lie on both sides of their sub-bands' middles, so no one sub-band's steering applies.
  const std::array band_hz{0.99 * hz, 1.01 * hz};
  const auto responses =
      beams.towards(group.input, group.pointing, group.time_s / group.weight, band_hz, directions);
  constexpr std::size_t parts = 8;
  const std::size_t length = parts * directions.size();
  const auto* numbers = reinterpret_cast<const float*>(responses.data());
  std::vector<float> partners(length);
  for (std::size_t first = 0; first < group.stations; ++first) {
    std::ranges::fill(partners, 0.0F);
    for (std::size_t second = first; second < group.stations; ++second) {
      const auto share =
          static_cast<float>(group.baselines[first * group.stations + second] / group.weight);
      if (share == 0) continue;
      for (std::size_t i = 0; i < length; ++i) partners[i] += share * numbers[second * length + i];
    }
    for (std::size_t i = 0; i < length; ++i)
      sums[i / parts] += 0.5 * group.weight * partners[i] * numbers[first * length + i];
  }
}

/// The first of the four nodes about a pixel, and their weights.
std::pair<int, std::array<float, 4>> beam_nodes_about(int pixel, int pixels) {
  const double place = (beam_nodes - 1.0) * pixel / std::max(pixels - 1, 1);
  const int first = std::clamp(static_cast<int>(place) - 1, 0, beam_nodes - 4);
  return {first, cubic_weights(static_cast<float>(place - first - 1))};
}

HostImage interpolate_nodes(const ImageGeometry& geometry, std::span<const double> values,
                            double scale) {
  HostImage image(geometry);
  std::vector<std::pair<int, std::array<float, 4>>> columns(geometry.width);
  for (int x = 0; x < geometry.width; ++x) columns[x] = beam_nodes_about(x, geometry.width);
  parallel_for(geometry.height, [&](std::size_t y) {
    const auto [first_row, along_y] = beam_nodes_about(static_cast<int>(y), geometry.height);
    std::array<double, beam_nodes> row{};
    for (int j = 0; j < 4; ++j) {
      for (int i = 0; i < beam_nodes; ++i)
        row[i] += scale * along_y[j] * values[(first_row + j) * beam_nodes + i];
    }
    for (int x = 0; x < geometry.width; ++x) {
      const auto& [first, along_x] = columns[x];
      image.at(x, static_cast<int>(y)) = static_cast<float>(
          std::inner_product(along_x.begin(), along_x.end(), row.begin() + first, 0.0));
    }
  });
  zero_beyond_horizon(image);
  return image;
}

}  // namespace

HostImage mean_beam(const StationBeams& beams, const SampleSet& samples,
                    const ImageGeometry& geometry, const SkyDirection& centre, double update_s) {
  // Each step is taken at its weighted middle, so long ones err only in the second order.
  constexpr double max_steps = 128;
  const BeamSteps steps =
      BeamSteps{std::max(update_s, 1e-3), beams.options().frequency_step}.widened(samples,
                                                                                  max_steps);
  const std::vector<BeamGroup> groups = group_by_beam(beams, samples, steps);
  std::vector<double> sums(std::size_t{beam_nodes} * beam_nodes);
  parallel_blocks(sums.size(), 64, [&](std::size_t first, std::size_t end) {
    std::vector<SkyDirection> directions;
    for (std::size_t node = first; node < end; ++node) {
      const auto [j, i] = std::div(static_cast<int>(node), beam_nodes);
      directions.push_back(direction_at(
          std::lerp(geometry.l(0), geometry.l(geometry.width - 1), i / (beam_nodes - 1.0)),
          std::lerp(geometry.m(0), geometry.m(geometry.height - 1), j / (beam_nodes - 1.0)),
          centre));
    }
    for (const BeamGroup& group : groups)
      add_group_power(beams, group, directions, std::span(sums).subspan(first, end - first));
  });
  double total = 0;
  for (const BeamGroup& group : groups) total += group.weight;
  return interpolate_nodes(geometry, sums, total > 0 ? 1 / total : 0);
}

}  // namespace uvsplat
