#include "engine/formats/uvfits/group_decoder.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "engine/core/byte_order.hpp"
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
    return static_cast<double>(std::bit_cast<Number>(big_endian(bits)));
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

/// Calls take(i, the parameter's value in group i).
template <class Take>
void for_each_value(const GroupParameter& parameter, Groups groups, Take take) {
  std::array<double, max_run_groups> sums;
  std::fill_n(sums.begin(), groups.size(), parameter.zero);
  for (const RowNumbers& term : parameter.terms) {
    with_stored_type(term.bitpix, [&](auto stored) {
      for (std::size_t i = 0; i < groups.size(); ++i)
        sums[i] += term.scale * stored.load(groups[i] + term.offset, 0);
    });
  }
  for (std::size_t i = 0; i < groups.size(); ++i) take(i, sums[i]);
}

}  // namespace

double decode_number(const RowNumbers& numbers, const std::byte* group, std::size_t index) {
  return numbers.scale * with_stored_type(numbers.bitpix, [&](auto stored) {
           return stored.load(group + numbers.offset, index);
         });
}

void decode_labels(const GroupLayout& layout, Groups groups, std::span<GroupLabels> labels) {
  for_each_value(layout.baseline, groups, [=](std::size_t i, double baseline) {
    const int code = whole_part(baseline);
    const bool is_large = code >= 65536;
    labels[i] = {.antenna1 = is_large ? (code - 65536) / 2048 : code / 256,
                 .antenna2 = is_large ? (code - 65536) % 2048 : code % 256,
                 .subarray = std::max(1, whole_part(100 * (baseline - code) + 1.49))};
  });
  for_each_value(layout.date, groups,
                 [=](std::size_t i, double days) { labels[i].time_s = days * day_s; });
  const auto decode = [&](const GroupParameter& parameter, int GroupLabels::* label,
                          int min = std::numeric_limits<int>::min()) {
    if (!parameter.present()) return;
    for_each_value(parameter, groups, [=](std::size_t i, double value) {
      labels[i].*label = std::max(min, whole_part(value));
    });
  };
  decode(layout.source, &GroupLabels::source);
  decode(layout.tuning, &GroupLabels::tuning);
  decode(layout.subarray, &GroupLabels::subarray, 1);
  if (!layout.antenna1.present() || !layout.antenna2.present()) return;
  decode(layout.antenna1, &GroupLabels::antenna1);
  decode(layout.antenna2, &GroupLabels::antenna2);
}

void decode_baselines_m(const GroupLayout& layout, Groups groups, std::span<Uvw> baselines) {
  const auto decode = [&](const GroupParameter& parameter, double Uvw::* axis) {
    for_each_value(parameter, groups, [=](std::size_t i, double seconds) {
      baselines[i].*axis = seconds * light_speed_m_s;
    });
  };
  decode(layout.u, &Uvw::u);
  decode(layout.v, &Uvw::v);
  decode(layout.w, &Uvw::w);
}

std::vector<std::size_t> element_indices(const GroupLayout& layout, const CellRequest& request) {
  std::vector<std::size_t> indices;
  for (int channel = request.channels.begin; channel < request.channels.end; ++channel) {
    for (int i = 0; i < request.needed_correlations; ++i)
      indices.push_back(layout.index_of(channel, i));
  }
  return indices;
}

void decode_cells(const GroupLayout& layout, std::span<const std::size_t> indices, Groups groups,
                  std::size_t first_row, VisBlock& block) {
  // Copies, as a store to a flag could otherwise change anything for all the compiler knows.
  Complex* const values = &block.value[first_row * indices.size()];
  float* const weights = &block.weight[first_row * indices.size()];
  std::uint8_t* const flags = &block.flag[first_row * indices.size()];
  const GroupAxis complex = layout.complex;
  const std::size_t array_offset = layout.array_offset;
  const double scale = layout.scale;
  const double zero = layout.zero;
  const std::optional<double> blank = layout.blank;
  with_stored_type(layout.bitpix, [=](auto stored) {
    std::size_t at = 0;
    for (const std::byte* group : groups) {
      const auto element = [=](std::size_t index) {
        const double number = stored.load(group + array_offset, index);
        if (stored.is_integer && number == blank) return std::numeric_limits<float>::quiet_NaN();
        return static_cast<float>(zero + scale * number);
      };
      for (const std::size_t index : indices) {
        const float weight = complex.length == 3 ? element(index + 2 * complex.stride) : 1;
        values[at] = {element(index), element(index + complex.stride)};
        weights[at] = weight;
        flags[at++] = weight <= 0 ? 1 : 0;
      }
    }
  });
}

void apply_row_columns(const GroupLayout& layout, IndexRange channels, const std::byte* group,
                       std::size_t row, VisBlock& block) {
  const auto scale =
      static_cast<float>(layout.value_scale ? decode_number(*layout.value_scale, group) : 1);
  const std::size_t count = layout.weights ? layout.weights->count : 0;
  const bool by_channel =
      count > static_cast<std::size_t>(layout.stokes.length) * layout.window.length;
  std::size_t at = row * block.row_size();
  for (int channel = channels.begin; channel < channels.end; ++channel) {
    const std::size_t first =
        (by_channel ? channel : channel / layout.frequency.length) * layout.stokes.length;
    for (std::size_t i = 0; i < block.correlations.size(); ++i, ++at) {
      block.value[at] *= scale;
      if (count > 0)
        block.weight[at] =
            static_cast<float>(decode_number(*layout.weights, group, count == 1 ? 0 : first + i));
      const bool is_blank = layout.value_scale && std::isnan(block.value[at].real());
      block.flag[at] = block.weight[at] <= 0 || is_blank ? 1 : 0;
    }
  }
}

}  // namespace uvsplat
