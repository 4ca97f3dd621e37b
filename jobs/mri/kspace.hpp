#pragma once

#include <array>
#include <complex>
#include <filesystem>
#include <optional>
#include <vector>

#include "engine/core/run_context.hpp"

namespace uvsplat::mri {

using Values = std::vector<std::complex<float>>;

enum class TrajectoryUnit { field_cycles, pixel_cycles, pixel_radians };

struct KSpaceFiles {
  std::filesystem::path data;
  std::filesystem::path trajectory;
  std::optional<TrajectoryUnit> unit;  ///< None for cycles across the field, with a check.
  std::vector<int> size;               ///< Empty to suit the trajectory; one for every axis.
};

/// Where the samples lie, and the image that they are for. Axes of one pixel are left out.
struct Trajectory {
  std::vector<int> shape;
  std::vector<double> cycles;  ///< [sample][axis], across the field of view.

  std::size_t axes() const { return shape.size(); }
  std::size_t samples() const { return cycles.size() / axes(); }
  std::size_t pixels() const;
  /// With a last coordinate of 0 in two dimensions.
  std::array<double, 3> place(std::size_t sample) const;
};

/// The points of the image's own Cartesian grid, in C order.
Trajectory cartesian_grid(const std::vector<int>& shape);

/// A value is the mean over the field of view of image · exp(−2πi k·x), with x from −½ to ½.
struct KSpace {
  std::array<int, 3> size{};  ///< Along the file's three coordinates.
  Trajectory trajectory;
  Values values;  ///< [coil][sample]

  std::size_t coils() const { return values.size() / trajectory.samples(); }
};

/// Leaves out the samples that are too fine for the image. Throws InputError and UsageError.
KSpace read_kspace(const KSpaceFiles& files, const RunContext& context);

}  // namespace uvsplat::mri
