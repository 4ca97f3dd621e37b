#pragma once

#include <filesystem>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "engine/core/polygon.hpp"

namespace uvsplat {

inline constexpr int any_antenna = -1;

/// One baseline, with its antennas in either order, from one time to another and from one frequency
/// to another. All ends are inside.
struct BaselineSpan {
  int antenna1 = any_antenna;
  int antenna2 = any_antenna;
  double start_s = -std::numeric_limits<double>::infinity();  ///< Modified Julian Date in seconds.
  double end_s = std::numeric_limits<double>::infinity();
  double low_hz = 0;
  double high_hz = std::numeric_limits<double>::infinity();

  bool operator==(const BaselineSpan&) const = default;
};

/// Those of one gesture. They may be millions, so they are shared, and compared by their address.
using SpanList = std::shared_ptr<const std::vector<BaselineSpan>>;

/// Samples to leave out, described by where they lie, so that they suit any selection of the data.
struct Exclusions {
  /// Of u and v in wavelengths. Each takes its mirror image through the origin too.
  std::vector<Polygon> uv;
  /// Of the distance from the origin in wavelengths, and the amplitude in janskys.
  std::vector<Polygon> amplitude;
  std::vector<BaselineSpan> baselines;
  std::vector<SpanList> selections;  ///< A file has them among its baselines.

  std::size_t size() const {
    return uv.size() + amplitude.size() + baselines.size() + selections.size();
  }
  bool operator==(const Exclusions&) const = default;
};

/// Throws an InputError that names the line.
Exclusions read_exclusions(const std::filesystem::path& path);
/// A file's text, which reads back exactly.
std::string format_exclusions(const Exclusions& exclusions);

}  // namespace uvsplat
