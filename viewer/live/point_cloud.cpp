#include "viewer/live/point_cloud.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "viewer/live/scan.hpp"

namespace uvsplat::live {
namespace {

/// No screen tells more points apart.
constexpr std::size_t max_points = std::size_t{1} << 20;
/// A prime, so as not to fall in step with channels or baselines.
constexpr std::size_t deals = 61;

struct Vertex {
  float u;
  float v;
  float amplitude;
  std::uint16_t shade;
  std::uint16_t mirrored_shade;  ///< At (−u, −v), where the phase and the antennas are swapped.
};

std::uint16_t quantized(double shade, const PointCloud& cloud) {
  const double fraction = (shade - cloud.low) / (cloud.high - cloud.low);
  return static_cast<std::uint16_t>((fraction > 0 ? std::min(fraction, 1.0) : 0) * 65535);
}

/// Where a point goes when all are dealt out like cards, and the hands laid end to end.
std::size_t dealt_place(std::size_t number, std::size_t all) {
  const std::size_t deal = number % deals;
  return deal * (all / deals) + std::min(deal, all % deals) + number / deals;
}

template <class Writer>
SharedCloud upload(gpu::Device& device, PointCloud cloud, Writer&& write) {
  cloud.buffer = gpu::Buffer(device, cloud.count * sizeof(Vertex));
  const std::size_t bytes = cloud.buffer.bytes();
  cloud.buffer.write_parts(bytes, bytes, [&](std::span<std::byte> memory, std::size_t /*offset*/) {
    write(cloud, reinterpret_cast<Vertex*>(memory.data()));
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

Shading shading_of(const OpenData& open, const SampleSet& samples, Colouring colouring,
                   const ChunkShares& shares) {
  const auto shaded = [&](double low, double high, auto shade) {
    return Shading{colouring, low, high > low ? high : low + 1,
                   [&samples, shade](std::size_t c, std::size_t i) {
                     const double own = shade(samples[c], i, c);
                     return std::pair(own, own);
                   }};
  };
  switch (colouring) {
    case Colouring::phase:
      return {colouring, -180, 180, [&](std::size_t c, std::size_t i) {
                const double phase = std::arg(samples[c].value[i]) / degree_rad;
                return std::pair(phase, -phase);
              }};
    case Colouring::weight:
      return shaded(-3, 0,
                    [largest = largest_of(samples, &SampleChunk::weight)](
                        const SampleChunk& chunk, std::size_t i, std::size_t) {
                      return std::log10(static_cast<float>(chunk.weight[i] / largest));
                    });
    case Colouring::time: {
      const double start_s = open.scans.front().start_s;
      return shaded(0, (open.scans.back().end_s - start_s) / 3600,
                    [start_s](const SampleChunk& chunk, std::size_t i, std::size_t) {
                      return (chunk.time_s[i / chunk.channels()] - start_s) / 3600;
                    });
    }
    case Colouring::frequency:
      return shaded(open.bands.begin()->second.low_hz, open.bands.rbegin()->second.high_hz,
                    [](const SampleChunk& chunk, std::size_t i, std::size_t) {
                      return chunk.frequency_hz[i % chunk.channels()];
                    });
    case Colouring::antenna:
      return {colouring, open.antennas.begin()->first - 0.5, open.antennas.rbegin()->first + 0.5,
              [&](std::size_t c, std::size_t i) {
                const std::size_t row = i / samples[c].channels();
                return std::pair<double, double>(samples[c].antenna1[row],
                                                 samples[c].antenna2[row]);
              }};
    case Colouring::ripple:
      return shaded(0, 1,
                    [&shares, largest = largest_of(shares, std::identity())](
                        const SampleChunk&, std::size_t i, std::size_t c) {
                      return shares.empty() ? 0 : shares[c][i] / largest;
                    });
    case Colouring::amplitude:
      break;
  }
  return shaded(0, open.bright_amplitude, [](const SampleChunk& chunk, std::size_t i, std::size_t) {
    return std::sqrt(std::norm(std::complex<double>(chunk.value[i])));
  });
}

SharedCloud make_cloud(gpu::Device& device, const SampleSet& samples, const Shading& shading) {
  std::vector<std::size_t> firsts(samples.size() + 1);
  parallel_for(samples.size(), [&](std::size_t c) {
    firsts[c + 1] = std::ranges::count_if(samples[c].weight, [](float w) { return w > 0; });
  });
  std::partial_sum(firsts.begin(), firsts.end(), firsts.begin());
  const auto write = [&](const PointCloud& cloud, Vertex* vertices) {
    parallel_for(samples.size(), [&](std::size_t c) {
      std::size_t number = firsts[c];
      for_each_sample(samples[c], [&](std::size_t index, const Uvw& uvw) {
        const std::size_t place = dealt_place(number++, cloud.samples);
        if (place >= cloud.count) return;
        const auto [shade, mirrored] = shading.shades(c, index);
        vertices[place] = {static_cast<float>(uvw.u), static_cast<float>(uvw.v), 0,
                           quantized(shade, cloud), quantized(mirrored, cloud)};
      });
    });
  };
  return upload(device,
                {.count = std::min(firsts.back(), max_points),
                 .samples = firsts.back(),
                 .colouring = shading.colouring,
                 .low = shading.low,
                 .high = shading.high},
                write);
}

SharedCloud make_cloud(gpu::Device& device, std::vector<Dot> dots, const Shading& shading) {
  if (dots.empty()) return nullptr;
  const auto write = [](const PointCloud& cloud, Vertex* vertices) {
    for (std::size_t i = 0; i < cloud.count; ++i) {
      const Dot& dot = cloud.dots[i];
      vertices[dealt_place(i, cloud.count)] = {dot.x, 0, dot.y, quantized(dot.shade, cloud)};
    }
  };
  const std::size_t count = dots.size();
  return upload(
      device,
      {{}, count, count, false, shading.colouring, shading.low, shading.high, std::move(dots)},
      write);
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
  return upload(device, std::move(cloud), [&](const PointCloud& made, Vertex* vertices) {
    std::size_t place = 0;
    for (std::size_t deal = 0; deal < deals; ++deal) {
      for (std::size_t i = deal; i < samples && place < made.count; i += deals) {
        const auto [first, second, third] = kspace.trajectory.place(i);
        // The trajectory has no coordinate for an axis of one pixel.
        const double x = kspace.size[0] > 1 ? first : 0;
        const double y = kspace.size[1] == 1 ? 0 : kspace.size[0] > 1 ? second : first;
        vertices[place++] = {static_cast<float>(x), static_cast<float>(y), amplitudes[i].real(),
                             quantized(std::log10(amplitudes[i].real()), made)};
      }
    }
  });
}

}  // namespace uvsplat::live
