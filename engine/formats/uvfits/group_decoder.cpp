#include "engine/formats/uvfits/group_decoder.hpp"

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <tuple>
#include <type_traits>

#include <endian.h>

#include "engine/core/calendar.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

template <class Number, class Bits>
struct Stored {
  static constexpr bool is_integer = std::is_integral_v<Number>;

  static double load(const std::byte* group, std::size_t index) {
    Bits bits = 0;
    std::memcpy(&bits, group + index * sizeof bits, sizeof bits);
    if constexpr (sizeof bits == 2) bits = be16toh(bits);
    if constexpr (sizeof bits == 4) bits = be32toh(bits);
    if constexpr (sizeof bits == 8) bits = be64toh(bits);
    return static_cast<double>(std::bit_cast<Number>(bits));
  }
};

/// Any other BITPIX has been refused by now.
template <class Action>
auto with_stored_type(int bitpix, Action&& action) {
  switch (bitpix) {
    case 8:
      return action(Stored<std::uint8_t, std::uint8_t>());
    case 16:
      return action(Stored<std::int16_t, std::uint16_t>());
    case 32:
      return action(Stored<std::int32_t, std::uint32_t>());
    case 64:
      return action(Stored<std::int64_t, std::uint64_t>());
    case -32:
      return action(Stored<float, std::uint32_t>());
    default:
      return action(Stored<double, std::uint64_t>());
  }
}

/// Anything that is no small number becomes zero.
int whole_part(double number) {
  // The margin covers scaling errors, and stays below a subarray's 0.01.
  return std::abs(number) < 1e9 ? static_cast<int>(number + 0.005) : 0;
}

}  // namespace

double decode_parameter(const GroupLayout& layout, const GroupParameter& parameter,
                        const std::byte* group) {
  return with_stored_type(layout.bitpix, [&](auto stored) {
    double sum = parameter.zero;
    for (const auto& term : parameter.terms) sum += term.scale * stored.load(group, term.index);
    return sum;
  });
}

GroupLabels decode_labels(const GroupLayout& layout, const std::byte* group) {
  const auto whole = [&](const GroupParameter& parameter) {
    return parameter.present() ? whole_part(decode_parameter(layout, parameter, group)) : 0;
  };
  GroupLabels labels{.source = whole(layout.source),
                     .tuning = whole(layout.tuning),
                     .time_s = decode_parameter(layout, layout.date, group) * day_s};
  const double baseline = decode_parameter(layout, layout.baseline, group);
  const int code = whole_part(baseline);
  std::pair antennas(code / 256, code % 256);
  if (code >= 65536) antennas = {(code - 65536) / 2048, (code - 65536) % 2048};
  if (layout.antenna1.present() && layout.antenna2.present())
    antennas = {whole(layout.antenna1), whole(layout.antenna2)};
  std::tie(labels.antenna1, labels.antenna2) = antennas;
  labels.subarray =
      std::max(1, layout.subarray.present() ? whole(layout.subarray)
                                            : whole_part(100 * (baseline - code) + 1.49));
  return labels;
}

Uvw decode_baseline_m(const GroupLayout& layout, const std::byte* group) {
  return {decode_parameter(layout, layout.u, group) * light_speed_m_s,
          decode_parameter(layout, layout.v, group) * light_speed_m_s,
          decode_parameter(layout, layout.w, group) * light_speed_m_s};
}

std::vector<std::size_t> element_indices(const GroupLayout& layout, const CellRequest& request) {
  std::vector<std::size_t> indices;
  for (int channel = request.channels.begin; channel < request.channels.end; ++channel) {
    for (int i = 0; i < request.needed_correlations; ++i)
      indices.push_back(layout.index_of(channel, i));
  }
  return indices;
}

void decode_cells(const GroupLayout& layout, std::span<const std::size_t> indices,
                  const std::byte* group, std::size_t row, VisBlock& block) {
  // Copies, as a store to a flag could otherwise change anything for all the compiler knows.
  Complex* const values = &block.value[row * indices.size()];
  float* const weights = &block.weight[row * indices.size()];
  std::uint8_t* const flags = &block.flag[row * indices.size()];
  const GroupAxis complex = layout.complex;
  const double scale = layout.scale;
  const double zero = layout.zero;
  const std::optional<double> blank = layout.blank;
  with_stored_type(layout.bitpix, [=](auto stored) {
    const auto element = [=](std::size_t index) {
      const double number = stored.load(group, index);
      if (stored.is_integer && number == blank) return std::numeric_limits<float>::quiet_NaN();
      return static_cast<float>(zero + scale * number);
    };
    for (std::size_t i = 0; i < indices.size(); ++i) {
      const float weight = complex.length == 3 ? element(indices[i] + 2 * complex.stride) : 1;
      values[i] = {element(indices[i]), element(indices[i] + complex.stride)};
      weights[i] = weight;
      flags[i] = weight <= 0 ? 1 : 0;
    }
  });
}

}  // namespace uvsplat
