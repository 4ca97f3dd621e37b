#include "viewer/live/point_cloud.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "viewer/live/scan.hpp"

namespace uvsplat::live {
namespace {

/// Half a gigabyte. No screen tells more points apart.
constexpr std::size_t max_points = std::size_t{1} << 25;
/// A prime, so as not to fall in step with channels or baselines.
constexpr std::size_t deals = 61;

struct Vertex {
  float u;
  float v;
  float amplitude;
  std::uint16_t shade;
  std::uint16_t mirrored_shade;  ///< At (−u, −v), where the phase and the antennas are swapped.
};

struct Look {
  Complex value;
  double shade = 0;
  double mirrored_shade = shade;
};

std::uint16_t quantized(double shade, const PointCloud& cloud) {
  const double fraction = (shade - cloud.low) / (cloud.high - cloud.low);
  return static_cast<std::uint16_t>((fraction > 0 ? std::min(fraction, 1.0) : 0) * 65535);
}

/// look(chunk, index) gives a sample's Look.
template <class Looker>
SharedCloud fill(gpu::Device& device, const SampleSet& samples, PointCloud cloud, Looker&& look) {
  std::vector<std::size_t> firsts(samples.size() + 1);
  parallel_for(samples.size(), [&](std::size_t c) {
    firsts[c + 1] = std::ranges::count_if(samples[c].weight, [](float w) { return w > 0; });
  });
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  // Samples are dealt out like cards, and the hands laid end to end.
  const std::size_t hand = firsts.back() / deals;
  const std::size_t longer_hands = firsts.back() % deals;
  cloud.samples = firsts.back();
  cloud.count = std::min(cloud.samples, max_points);
  cloud.buffer = gpu::Buffer(device, cloud.count * sizeof(Vertex));
  const std::size_t bytes = cloud.buffer.bytes();
  cloud.buffer.write_parts(bytes, bytes, [&](std::span<std::byte> memory, std::size_t /*offset*/) {
    auto* vertices = reinterpret_cast<Vertex*>(memory.data());
    parallel_for(samples.size(), [&](std::size_t c) {
      std::size_t number = firsts[c];
      for_each_sample(samples[c], [&](std::size_t index, const Uvw& uvw) {
        const std::size_t deal = number % deals;
        const std::size_t place = deal * hand + std::min(deal, longer_hands) + number++ / deals;
        if (place >= cloud.count) return;
        const Look seen = look(c, index);
        vertices[place] = {
            static_cast<float>(uvw.u), static_cast<float>(uvw.v),
            static_cast<float>(std::sqrt(std::norm(std::complex<double>(seen.value)))),
            quantized(seen.shade, cloud), quantized(seen.mirrored_shade, cloud)};
      });
    });
  });
  cloud.buffer.hand_over();
  return std::make_shared<const PointCloud>(std::move(cloud));
}

template <class Chunks, class Part>
double largest_of(const Chunks& chunks, Part part) {
  float largest = std::numeric_limits<float>::min();
  for (const auto& chunk : chunks) {
    for (const float value : std::invoke(part, chunk)) largest = std::max(largest, value);
  }
  return largest;
}

}  // namespace

SharedCloud make_cloud(gpu::Device& device, const OpenData& open, const SampleSet& samples,
                       Colouring colouring, const ChunkShares& shares) {
  const auto shaded = [&](double low, double high, auto&& shades) {
    return fill(device, samples,
                {.colouring = colouring, .low = low, .high = high > low ? high : low + 1},
                [&](std::size_t c, std::size_t i) { return shades(samples[c], i, c); });
  };
  switch (colouring) {
    case Colouring::phase:
      return shaded(-180, 180, [](const SampleChunk& chunk, std::size_t i, std::size_t) {
        const double phase = std::arg(chunk.value[i]) / degree_rad;
        return Look{chunk.value[i], phase, -phase};
      });
    case Colouring::weight: {
      const double largest = largest_of(samples, &SampleChunk::weight);
      return shaded(-3, 0, [&](const SampleChunk& chunk, std::size_t i, std::size_t) {
        return Look{chunk.value[i], std::log10(static_cast<float>(chunk.weight[i] / largest))};
      });
    }
    case Colouring::time: {
      const auto [first, last] = std::ranges::minmax_element(
          open.step_times_s, {}, [](const auto& step) { return step.second; });
      const double start_s = first->second;
      return shaded(0, (last->second - start_s) / 3600,
                    [&](const SampleChunk& chunk, std::size_t i, std::size_t) {
                      return Look{chunk.value[i],
                                  (chunk.time_s[i / chunk.channels()] - start_s) / 3600};
                    });
    }
    case Colouring::frequency:
      return shaded(open.bands.begin()->second.low_hz, open.bands.rbegin()->second.high_hz,
                    [](const SampleChunk& chunk, std::size_t i, std::size_t) {
                      return Look{chunk.value[i], chunk.frequency_hz[i % chunk.channels()]};
                    });
    case Colouring::antenna:
      return shaded(open.antennas.begin()->first - 0.5, open.antennas.rbegin()->first + 0.5,
                    [](const SampleChunk& chunk, std::size_t i, std::size_t) {
                      const std::size_t row = i / chunk.channels();
                      return Look{chunk.value[i], 1.0 * chunk.antenna1[row],
                                  1.0 * chunk.antenna2[row]};
                    });
    case Colouring::ripple: {
      const double largest = largest_of(shares, std::identity());
      return shaded(0, 1, [&](const SampleChunk& chunk, std::size_t i, std::size_t c) {
        return Look{chunk.value[i], shares.empty() ? 0 : shares[c][i] / largest};
      });
    }
    case Colouring::amplitude:
      break;
  }
  return shaded(0, open.bright_amplitude, [](const SampleChunk& chunk, std::size_t i, std::size_t) {
    return Look{chunk.value[i], std::sqrt(std::norm(std::complex<double>(chunk.value[i])))};
  });
}

SharedCloud make_kspace_cloud(gpu::Device& device, const Scan& scan) {
  constexpr double decades = 4;
  const mri::KSpace& kspace = scan.kspace;
  const std::size_t samples = kspace.trajectory.samples();
  const mri::Values amplitudes = mri::root_sum_of_squares(kspace.values, samples);
  const float largest = std::ranges::max(amplitudes, {}, [](Complex a) { return a.real(); }).real();
  const double high = largest > 0 ? std::log10(largest) : 0;
  PointCloud cloud{.count = std::min(samples, max_points),
                   .samples = samples,
                   .mirrored = false,
                   .low = high - decades,
                   .high = high};
  cloud.buffer = gpu::Buffer(device, cloud.count * sizeof(Vertex));
  const std::size_t bytes = cloud.buffer.bytes();
  cloud.buffer.write_parts(bytes, bytes, [&](std::span<std::byte> memory, std::size_t /*offset*/) {
    auto* vertices = reinterpret_cast<Vertex*>(memory.data());
    std::size_t place = 0;
    for (std::size_t deal = 0; deal < deals; ++deal) {
      for (std::size_t i = deal; i < samples && place < cloud.count; i += deals) {
        const auto [first, second, third] = kspace.trajectory.place(i);
        // The trajectory has no coordinate for an axis of one pixel.
        const double x = kspace.size[0] > 1 ? first : 0;
        const double y = kspace.size[1] == 1 ? 0 : kspace.size[0] > 1 ? second : first;
        vertices[place++] = {static_cast<float>(x), static_cast<float>(y), amplitudes[i].real(),
                             quantized(std::log10(amplitudes[i].real()), cloud)};
      }
    }
  });
  cloud.buffer.hand_over();
  return std::make_shared<const PointCloud>(std::move(cloud));
}

SharedCloud make_model_cloud(gpu::Device& device, const SampleSet& samples,
                             const ChunkValues& model) {
  return fill(device, samples, {}, [&](std::size_t c, std::size_t i) { return Look{model[c][i]}; });
}

}  // namespace uvsplat::live
