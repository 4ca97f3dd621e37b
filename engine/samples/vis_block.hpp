#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "engine/samples/row_labels.hpp"
#include "engine/samples/samples.hpp"

namespace uvsplat {

struct Channel {
  int window = 0;
  double nominal_hz = 0;        ///< The same for every field.
  double source_offset_hz = 0;  ///< Doppler tracking of one field.
  double width_hz = 0;          ///< Not negative.

  double frequency_hz() const { return nominal_hz + source_offset_hz; }
  bool operator==(const Channel&) const = default;
};

/// A file's flags are 1. This one marks a sound value for which there is no gain solution.
inline constexpr std::uint8_t flag_without_gain = 2;

/// Visibilities before any product is formed: some rows of one field that share their channels and
/// correlations. Coordinates are finite, while values and weights may be anything that a file
/// holds.
struct VisBlock {
  std::size_t input = 0;  ///< These two are as in SampleChunk.
  std::size_t pointing = 0;
  std::vector<Channel> channels;
  std::vector<std::string> correlations;  ///< Such as "RR", in the file's order.

  std::vector<std::uint64_t> source_row;  ///< For each row, its number in the input, from 0.
  std::vector<Uvw> uvw_m;
  std::vector<double> time_s;  ///< Modified Julian Date in seconds, UTC.
  std::vector<std::int32_t> antenna1;
  std::vector<std::int32_t> antenna2;

  BulkVector<Complex> value;  ///< [(row × channels + channel) × correlations + correlation]
  BulkVector<float> weight;   ///< The data's own.
  BulkVector<std::uint8_t> flag;

  std::size_t rows() const { return uvw_m.size(); }
  /// How many values a row has. There must be one.
  std::size_t row_size() const { return value.size() / rows(); }
  /// Sizes every per-row and per-value array for the present correlations.
  void resize(std::size_t row_count, std::size_t channel_count) {
    source_row.resize(row_count);
    resize_row_labels(*this, row_count);
    value.resize(row_count * channel_count * correlations.size());
    weight.resize(value.size());
    flag.resize(value.size());
  }
};

}  // namespace uvsplat
