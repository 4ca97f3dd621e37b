#include "engine/sky/screen_power.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <tuple>

#include "engine/core/parallel.hpp"
#include "engine/sky/mueller.hpp"
#include "engine/sky/smooth_image.hpp"

namespace uvsplat {
namespace {

constexpr int wanted_picks = 1024;
constexpr int nodes = 20;

/// A pattern and two screens.
using View = std::tuple<int, int, int>;

/// How many times each view is picked, when the chance of a sample is its weight.
std::map<View, int> pick_views(const JonesScreens& screens, const SampleSet& samples,
                               const BeamPatterns* beams) {
  const double stride = total_weight(samples) / wanted_picks;
  std::map<View, int> views;
  int picked = 0;
  double weight = 0;
  double next = 0;
  for (const SampleChunk& chunk : samples) {
    const PatternMap patterns = beams ? beams->map(chunk) : PatternMap{};
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      for (weight += chunk.weight[i]; weight > next;) {
        const std::size_t row = i / chunk.channels();
        const std::size_t channel = i % chunk.channels();
        const auto screen = [&](int antenna) {
          return screens.index_at(chunk.time_s[row], chunk.frequency_hz[channel], antenna);
        };
        ++views[{beams ? patterns.of_row[row] + patterns.of_channel[channel] : 0,
                 screen(chunk.antenna1[row]), screen(chunk.antenna2[row])}];
        // Uneven steps, so that they cannot fall in with the order of the baselines.
        ++picked;
        next = stride * (picked + std::fmod(picked * std::numbers::phi, 1));
      }
    }
  }
  return views;
}

/// The first of the four nodes about a pixel, and their weights.
std::pair<int, std::array<float, 4>> nodes_about(int pixel, int pixels) {
  const double place = (nodes - 1.0) * pixel / std::max(pixels - 1, 1);
  const int first = std::clamp(static_cast<int>(place) - 1, 0, nodes - 4);
  return {first, cubic_weights(static_cast<float>(place - first - 1))};
}

/// [j · nodes + i], from corner to corner of the image.
std::vector<float> power_at_nodes(const ImageGeometry& geometry, const JonesScreens& screens,
                                  const std::map<View, int>& views, Product product,
                                  const BeamPatterns* beams) {
  const MuellerElement element = mueller_element(product, product, screens.circular_feeds());
  std::vector<double> l(nodes);
  std::vector<double> m(nodes);
  for (int i = 0; i < nodes; ++i) {
    l[i] = std::lerp(geometry.l(0), geometry.l(geometry.width - 1), i / (nodes - 1.0));
    m[i] = std::lerp(geometry.m(0), geometry.m(geometry.height - 1), i / (nodes - 1.0));
  }
  std::vector<float> power(l.size() * m.size());
  parallel_for(power.size(), [&](std::size_t node) {
    const double& east = l[node % nodes];
    const double& north = m[node / nodes];
    const JonesScreens::Stencil where = screens.stencil(east, north);
    std::map<int, Jones> known;
    const auto jones = [&](int screen) -> const Jones& {
      const auto [entry, is_new] = known.try_emplace(screen);
      if (is_new) entry->second = screens.jones(screen, where, 1);
      return entry->second;
    };
    double sum = 0;
    double total = 0;
    int last_pattern = -1;
    float beam = 1;
    for (const auto& [view, count] : views) {
      const auto [pattern, first, second] = view;
      if (beams && std::exchange(last_pattern, pattern) != pattern)
        beams->evaluate(pattern, {&east, 1}, {&north, 1}, {&beam, 1});
      const double weight = count * (1.0 * beam * beam + 1e-12);
      sum += weight * std::norm(element(jones(first), jones(second)));
      total += weight;
    }
    power[node] = static_cast<float>(sum / total);
  });
  return power;
}

}  // namespace

void multiply_by_screen_power(HostImage& image, const JonesScreens& screens,
                              const SampleSet& samples, Product product,
                              const BeamPatterns* beams) {
  if (screens.is_tec()) return;
  const ImageGeometry& geometry = image.geometry;
  const std::vector<float> power =
      power_at_nodes(geometry, screens, pick_views(screens, samples, beams), product, beams);
  std::vector<std::pair<int, std::array<float, 4>>> columns(geometry.width);
  for (int x = 0; x < geometry.width; ++x) columns[x] = nodes_about(x, geometry.width);
  parallel_for(geometry.height, [&](std::size_t y) {
    const auto [first_row, along_y] = nodes_about(static_cast<int>(y), geometry.height);
    std::array<float, nodes> row{};
    for (int j = 0; j < 4; ++j) {
      for (int i = 0; i < nodes; ++i) row[i] += along_y[j] * power[(first_row + j) * nodes + i];
    }
    for (int x = 0; x < geometry.width; ++x) {
      const auto& [first, along_x] = columns[x];
      image.at(x, static_cast<int>(y)) *=
          std::inner_product(along_x.begin(), along_x.end(), row.begin() + first, 0.0F);
    }
  });
}

}  // namespace uvsplat
