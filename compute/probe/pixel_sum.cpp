#include "compute/probe/pixel_sum.hpp"

#include <algorithm>
#include <vector>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/probe/pixel_sum.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "compute/cpu/vector_math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::probe::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace math = cpu::HWY_NAMESPACE;
using math::double_lanes;
using math::doubles;
using Floats = hn::ScalableTag<float>;
constexpr Floats floats;
constexpr std::size_t float_lanes = hn::MaxLanes(floats);

/// Each sample's phase, within half a turn. It may write up to a vector past their end.
HWY_INLINE void find_turns(std::span<const Uvw> baselines_m, const double* inverse_wavelengths,
                           std::size_t channels, PixelDirection direction, float* turns) {
  for (const Uvw& baseline : baselines_m) {
    const auto path_m = Set(doubles, baseline.u * direction.l + baseline.v * direction.m +
                                         baseline.w * direction.n_minus_1);
    for (std::size_t i = 0; i < channels; i += double_lanes) {
      const auto phase = Mul(path_m, LoadU(doubles, inverse_wavelengths + i));
      math::store_as(math::within_half_turn(phase), turns + i);
    }
    turns += channels;
  }
}

HWY_INLINE float sum_terms(const float* real, const float* imag, const float* turns,
                           std::size_t count) {
  auto sum = Zero(floats);
  for (std::size_t i = 0; i < count; i += float_lanes) {
    // A dropped sample may lie so far out that its phase is not a number.
    const auto phase = LoadU(floats, turns + i);
    hn::Vec<Floats> cosine, sine;
    math::cosine_and_sine(floats, IfThenZeroElse(IsNaN(phase), phase), cosine, sine);
    sum = Add(sum, MulAdd(LoadU(floats, real + i), cosine, Mul(LoadU(floats, imag + i), sine)));
  }
  return GetLane(SumOfLanes(floats, sum));
}

void sum_chunk(const SampleChunk& chunk, const Complex* values, double total_weight,
               std::span<const PixelDirection> directions, std::span<double> sums) {
  constexpr std::size_t block_samples = 1024;
  const std::size_t channels = chunk.channels();
  const std::size_t block_rows = std::max<std::size_t>(block_samples / channels, 1);
  std::vector<double> inverse_wavelengths = chunk.inverse_wavelengths();
  inverse_wavelengths.resize(channels + double_lanes);
  std::vector<float> real(block_rows * channels + float_lanes), imag(real), turns(real);
  const double scale = 1 / total_weight;
  for (std::size_t row = 0; row < chunk.rows(); row += block_rows) {
    const std::size_t rows = std::min(block_rows, chunk.rows() - row);
    const std::size_t count = rows * channels;
    const float* weights = &chunk.weight[row * channels];
    const auto* parts = reinterpret_cast<const float*>(values + row * channels);
    for (std::size_t i = 0; i < count; ++i) {
      const auto share = static_cast<float>(weights[i] * scale);
      real[i] = share * parts[2 * i];
      imag[i] = share * parts[2 * i + 1];
    }
    std::fill_n(&real[count], float_lanes, 0.0F);
    std::fill_n(&imag[count], float_lanes, 0.0F);
    for (std::size_t i = 0; i < directions.size(); ++i) {
      find_turns({&chunk.uvw_m[row], rows}, inverse_wavelengths.data(), channels, directions[i],
                 turns.data());
      sums[i] += sum_terms(real.data(), imag.data(), turns.data(), count);
    }
  }
}

}  // namespace uvsplat::probe::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::probe {

HWY_EXPORT(sum_chunk);

void add_pixel_sums(const SampleChunk& chunk, const Complex* values, double total_weight,
                    std::span<const PixelDirection> directions, std::span<double> sums) {
  if (chunk.size() == 0) return;
  HWY_DYNAMIC_DISPATCH(sum_chunk)(chunk, values, total_weight, directions, sums);
}

}  // namespace uvsplat::probe
#endif
