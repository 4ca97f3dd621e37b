#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/core/bulk_vector.hpp"
#include "engine/core/geometry.hpp"

namespace uvsplat {

using Complex = std::complex<float>;

/// Which of a SampleChunk's optional arrays are filled in.
struct ChunkExtras {
  bool remainders = false;
  bool source_rows = false;
};

/// One product's samples of some rows that share their channels. A weight of zero marks a dropped
/// sample, whose value is zero too. Every number in a chunk is finite.
struct SampleChunk {
  std::vector<double> frequency_hz;  ///< For each channel, in any order.
  std::size_t input = 0;             ///< Which of the input files it came from.
  std::size_t pointing = 0;          ///< Which of the Instrument's.
  /// As it was read. The weights of such means are twice their inverse variances, as WSClean's are.
  bool is_mean_of_hands = false;

  std::vector<Uvw> uvw_m;      ///< For each row.
  std::vector<double> time_s;  ///< Modified Julian Date in seconds, UTC.
  std::vector<std::int32_t> antenna1;
  std::vector<std::int32_t> antenna2;

  BulkVector<Complex> value;  ///< [row × channels + channel]
  BulkVector<float> weight;
  /// What rounding the mean of two hands took from each value, if asked for; otherwise empty.
  BulkVector<Complex> remainder;
  /// Each row's number in its input, from 0, if asked for; otherwise empty.
  std::vector<std::uint64_t> source_row;

  std::size_t rows() const { return uvw_m.size(); }
  std::size_t channels() const { return frequency_hz.size(); }
  std::size_t size() const { return rows() * channels(); }
  ChunkExtras extras() const { return {!remainder.empty(), !source_row.empty()}; }
  static std::size_t row_bytes(std::size_t channel_count, ChunkExtras optional);
  std::size_t bytes() const { return rows() * row_bytes(channels(), extras()); }
  std::complex<double> exact_value(std::size_t index) const {
    const std::complex<double> rounded = value[index];
    return remainder.empty() ? rounded : rounded + std::complex<double>(remainder[index]);
  }
  /// Sizes every per-row and per-sample array for the present channels.
  void resize_rows(std::size_t rows, ChunkExtras optional = {});
  /// Wavelengths per metre, for each channel.
  std::vector<double> inverse_wavelengths() const;
};

using SampleSet = std::vector<SampleChunk>;
/// The same rows and channels for each of a selection's products.
using ProductChunks = std::vector<SampleChunk>;

/// A copy of some rows and channels.
SampleChunk part_of(const SampleChunk& chunk, std::span<const std::size_t> rows,
                    std::span<const std::size_t> channels);

/// The sum of the weights. It does not depend on the number of threads.
double total_weight(const SampleSet& samples);

/// Calls visit(index, uvw in wavelengths) for each sample of the chunk that is not dropped.
template <class Visitor>
void for_each_sample(const SampleChunk& chunk, Visitor&& visit) {
  const std::vector<double> scales = chunk.inverse_wavelengths();
  std::size_t index = 0;
  for (const Uvw& baseline : chunk.uvw_m) {
    for (const double scale : scales) {
      if (chunk.weight[index] > 0) {
        visit(index, Uvw{baseline.u * scale, baseline.v * scale, baseline.w * scale});
      }
      ++index;
    }
  }
}

/// Why a sample is left out. A sample counts under the first reason that applies.
enum class DropReason {
  autocorrelation,
  flagged_row,
  flagged,
  bad_weight,
  not_finite,
  outside_uv_range,
  excluded,
  beyond_grid,
  no_gain,
};
inline constexpr std::size_t drop_reason_count = 9;

/// The reason as a report key, such as "flagged_row".
std::string_view key_of(DropReason reason);

struct SampleCounts {
  std::uint64_t kept = 0;
  std::array<std::uint64_t, drop_reason_count> dropped{};

  std::uint64_t& operator[](DropReason reason) { return dropped[static_cast<int>(reason)]; }
  std::uint64_t operator[](DropReason reason) const { return dropped[static_cast<int>(reason)]; }
  SampleCounts& operator+=(const SampleCounts& other);
  /// Such as "120 flagged, 8 autocorrelations"; empty when nothing was dropped.
  std::string describe_dropped() const;
  /// Such as "512 kept; dropped: 120 flagged".
  std::string describe() const;
};

}  // namespace uvsplat
