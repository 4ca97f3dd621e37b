#pragma once

#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include "engine/core/polygon.hpp"

namespace uvsplat {

/// One baseline, with its antennas in either order, from one time to another. Both ends are inside.
struct BaselineSpan {
  int antenna1 = 0;
  int antenna2 = 0;
  double start_s = -std::numeric_limits<double>::infinity();  ///< Modified Julian Date in seconds.
  double end_s = std::numeric_limits<double>::infinity();

  bool operator==(const BaselineSpan&) const = default;
};

/// Samples to leave out, described by where they lie, so that they suit any selection of the data.
struct Exclusions {
  /// Of u and v in wavelengths. Each takes its mirror image through the origin too.
  std::vector<Polygon> uv;
  /// Of the distance from the origin in wavelengths, and the amplitude in janskys.
  std::vector<Polygon> amplitude;
  std::vector<BaselineSpan> baselines;

  std::size_t size() const { return uv.size() + amplitude.size() + baselines.size(); }
  bool operator==(const Exclusions&) const = default;
};

/// Throws an InputError that names the line.
Exclusions read_exclusions(const std::filesystem::path& path);
/// A file's text, which reads back exactly.
std::string format_exclusions(const Exclusions& exclusions);

}  // namespace uvsplat
