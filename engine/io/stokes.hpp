#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/samples.hpp"

namespace uvsplat {

/// Where the correlations that make Stokes I are. With Stokes I itself or a lone hand, both are
/// one.
struct Hands {
  int first = 0;
  int second = 0;

  bool single() const { return first == second; }
  bool operator==(const Hands&) const = default;
};

/// Prefers I, then a pair of parallel hands, then one hand. Names are such as "RR".
std::optional<Hands> find_hands(const std::vector<std::string>& correlations);

/// Correlations as a reader found them: [(row × channels + channel) × correlations + correlation].
struct Cells {
  std::vector<Uvw> uvw_m;  ///< For each row.
  BulkVector<Complex> value;
  BulkVector<float> weight;
  BulkVector<std::uint8_t> flag;
  int correlations = 0;
  Hands hands;

  void resize(std::size_t rows, std::size_t channels, int correlation_count);
};

/// What rounding took from the `value`s that form_stokes_i made of the same samples.
void find_remainders(const Cells& cells, std::size_t first, std::size_t count, const Complex* value,
                     const float* weight, Complex* remainder);

/// Turns `count` samples of `cells`, from `first` on, into Stokes I, and counts what it drops.
void form_stokes_i(const Cells& cells, std::size_t first, std::size_t count, Complex* value,
                   float* weight, SampleCounts& counts);

}  // namespace uvsplat
