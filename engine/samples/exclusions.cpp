#include "engine/samples/exclusions.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "engine/samples/drop_if.hpp"

namespace uvsplat {
namespace {

bool excludes(const Exclusions& exclusions, const SampleAt& sample) {
  const auto [u, v, w] = sample.uvw;
  for (const Polygon& region : exclusions.uv) {
    if (region.contains({u, v}) || region.contains({-u, -v})) return true;
  }
  const SampleChunk& chunk = sample.chunk;
  if (!exclusions.amplitude.empty()) {
    const std::complex<double> value = chunk.value[sample.index];
    const Point place{std::sqrt(u * u + v * v), std::sqrt(std::norm(value))};
    for (const Polygon& region : exclusions.amplitude) {
      if (region.contains(place)) return true;
    }
  }
  return std::ranges::any_of(exclusions.baselines, [&](const BaselineSpan& span) {
    const std::size_t row = sample.row();
    return std::minmax(span.antenna1, span.antenna2) ==
               std::minmax(chunk.antenna1[row], chunk.antenna2[row]) &&
           chunk.time_s[row] >= span.start_s && chunk.time_s[row] <= span.end_s;
  });
}

}  // namespace

void drop_excluded(const Exclusions& exclusions, SampleSet& samples, SampleCounts& counts) {
  if (exclusions.size() == 0) return;
  drop_if(samples, counts, DropReason::excluded,
          [&](const SampleAt& sample) { return excludes(exclusions, sample); });
}

void drop_antennas(std::span<const int> antennas, SampleSet& samples, SampleCounts& counts) {
  if (antennas.empty()) return;
  drop_if(samples, counts, DropReason::excluded, [&](const SampleAt& sample) {
    const std::size_t row = sample.row();
    return std::ranges::any_of(antennas, [&](int antenna) {
      return antenna == sample.chunk.antenna1[row] || antenna == sample.chunk.antenna2[row];
    });
  });
}

std::vector<int> antennas_in(const SampleSet& samples) {
  std::set<int> antennas;
  for (const SampleChunk& chunk : samples) {
    antennas.insert(chunk.antenna1.begin(), chunk.antenna1.end());
    antennas.insert(chunk.antenna2.begin(), chunk.antenna2.end());
  }
  return {antennas.begin(), antennas.end()};
}

}  // namespace uvsplat
