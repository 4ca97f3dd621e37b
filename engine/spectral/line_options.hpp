#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

enum class Regridding { linear, nearest };

constexpr std::string_view name_of(Regridding method) {
  return method == Regridding::linear ? "linear" : "nearest";
}

/// Evenly spaced channels, in hertz or in metres a second. What is not set comes from the data.
struct AxisRequest {
  std::optional<std::array<double, 2>> range;  ///< The middles of the first and the last channel.
  double width = 0;

  bool any() const { return range || width > 0; }
  bool operator==(const AxisRequest&) const = default;
};

/// A stretch of the spectrum, as the user gave it.
struct SpectralRange {
  /// Channels count as Selection::channels does, and leave out the end.
  enum class Unit { channel, hertz, metres_per_second };

  Unit unit = Unit::channel;
  double start = 0;
  double end = 0;

  bool operator==(const SpectralRange&) const = default;
};

/// As LineOptions::frame, it converts nothing.
inline constexpr std::string_view frame_of_data = "DATA";
inline constexpr int max_continuum_order = 5;

/// What the user says of the channels of a spectral line.
struct LineOptions {
  std::string frame;   ///< As FITS SPECSYS spells it; empty to choose from the data.
  double rest_hz = 0;  ///< 0 for the data's.
  bool optical = false;
  AxisRequest velocities;
  AxisRequest frequencies;
  Regridding regridding = Regridding::linear;
  std::optional<int> continuum_order;    ///< Of a polynomial that is taken from each baseline.
  bool continuum_model = false;          ///< Take a cleaned image of the continuum instead.
  std::vector<SpectralRange> line_free;  ///< None to find them.

  bool has_grid() const { return velocities.any() || frequencies.any(); }
  bool subtracts_continuum() const { return continuum_order || continuum_model; }
  bool operator==(const LineOptions&) const = default;
};

}  // namespace uvsplat
