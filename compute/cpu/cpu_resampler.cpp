#include <array>

#include "compute/cpu/cpu_backend.hpp"
#include "compute/resampling.hpp"
#include "engine/core/index_range.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

constexpr int resampled_columns = 64;

void resample_columns(const AxisResampling& resampling, const HostImage& source, IndexRange columns,
                      HostImage& target) {
  constexpr int group = AxisResampling::group;
  for (int output = 0; output < target.geometry.width; ++output) {
    const std::size_t first_tap = static_cast<std::size_t>(output / group) * resampling.taps;
    std::array<float, resampled_columns> sums{};
    for (int tap = 0; tap < resampling.taps; ++tap) {
      const float weight = resampling.weights[(first_tap + tap) * group + output % group];
      const std::size_t row = resampling.first_inputs[output / group] + tap;
      const float* pixels = &source.pixels[row * source.geometry.width + columns.begin];
      for (int i = 0; i < columns.size(); ++i) sums[i] += weight * pixels[i];
    }
    for (int i = 0; i < columns.size(); ++i) target.at(output, columns.begin + i) = sums[i];
  }
}

}  // namespace

Resampler make_host_resampler(AxisResampling resampling) {
  return [resampling = std::move(resampling)](const Image& source, Image& target) {
    parallel_blocks(
        source.geometry().width, resampled_columns, [&](std::size_t first, std::size_t end) {
          resample_columns(resampling, on_host(source),
                           {static_cast<int>(first), static_cast<int>(end)}, on_host(target));
        });
  };
}

}  // namespace uvsplat
