#include "engine/formats/voltages/coding.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "engine/core/units.hpp"

namespace uvsplat {

std::vector<float> SampleCoding::levels() const {
  // VDIF orders the levels and leaves their values open. These are the usual ones in VLBI.
  constexpr float two_bit_high = 3.3359F;
  if (!twos_complement && bits == 1) return {-1, 1};
  if (!twos_complement && bits == 2) return {-two_bit_high, -1, 1, two_bit_high};
  const int half = 1 << (bits - 1);
  std::vector<float> values(2 * half);
  for (int code = 0; code < 2 * half; ++code) {
    values[code] = static_cast<float>((twos_complement ? code ^ half : code) - half);
    if (!twos_complement && bits == 8) values[code] += 0.5F;
  }
  return values;
}

std::string SampleCoding::describe() const {
  return fmt::format("{}-bit {}", bits, complex ? "complex" : "real");
}

void Decoder::operator()(const std::byte* bytes, std::size_t first_bit, std::size_t stride_bits,
                         std::span<Complex> samples) const {
  const float* levels = levels_.data();
  const int bits = coding_.bits;
  const unsigned mask = (1U << bits) - 1;
  const auto level = [&](std::size_t bit) {
    return levels[std::to_integer<unsigned>(bytes[bit / 8]) >> (bit % 8) & mask];
  };
  const bool complex = coding_.complex;
  std::size_t bit = first_bit;
  for (Complex& sample : samples) {
    sample = {level(bit), complex ? level(bit + bits) : 0};
    bit += stride_bits;
  }
}

Quantiser::Quantiser(const SampleCoding& coding)
    : coding_(coding),
      step_(coding.bits <= 2   ? 0.98F
            : coding.bits == 4 ? 0.35F
                               : 0.04F) {
  const std::vector<float> levels = coding.levels();
  const bool has_zero = std::ranges::count(levels, 0.0F) > 0;
  zero_ = static_cast<float>(levels.size()) / 2 + (has_zero ? 0.5F : 0);
}

std::uint8_t Quantiser::operator()(float value) const {
  const int half = 1 << (coding_.bits - 1);
  const auto rank =
      static_cast<int>(std::clamp(value / step_ + zero_, 0.0F, static_cast<float>(2 * half - 1)));
  return static_cast<std::uint8_t>(coding_.twos_complement ? rank ^ half : rank);
}

double Quantiser::gain() const {
  // Bussgang's theorem: each jump in level counts by the density at its threshold.
  std::vector<float> levels = coding_.levels();
  std::ranges::sort(levels);
  double sum = 0;
  for (std::size_t rank = 1; rank < levels.size(); ++rank) {
    const double threshold = (static_cast<double>(rank) - zero_) * step_;
    sum += (levels[rank] - levels[rank - 1]) * std::exp(-threshold * threshold / 2);
  }
  return sum / std::sqrt(2 * pi);
}

}  // namespace uvsplat
