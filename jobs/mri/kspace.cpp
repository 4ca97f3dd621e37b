#include "jobs/mri/kspace.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/geometry.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/arrays/array_file.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat::mri {
namespace {

namespace fs = std::filesystem;
using Reach = std::array<double, 3>;

/// In cycles: rounding may put a sample this far beyond the edge, or off its plane.
constexpr double slack = 1e-3;

ArrayShape without_ones(ArrayShape shape) {
  std::erase(shape, 1);
  return shape;
}

/// As the file's own program would print it.
std::string shape_text(const NumberArray& array, const fs::path& path) {
  ArrayShape shape = array.shape();
  if (names_npy(path)) return fmt::format("({})", fmt::join(shape, ", "));
  std::ranges::reverse(shape);
  while (shape.size() > 1 && shape.back() == 1) shape.pop_back();
  return fmt::format("{}", fmt::join(shape, " x "));
}

/// BART's later dimensions are echoes, frames and the like, which must not pass for coils.
void check_bart_dimensions(const NumberArray& array, const fs::path& path, std::size_t used) {
  if (names_npy(path)) return;
  const ArrayShape& shape = array.shape();
  for (std::size_t dimension = used; dimension < shape.size(); ++dimension) {
    if (shape[shape.size() - 1 - dimension] == 1) continue;
    reject_input(path, fmt::format("it is {0}, but one image is made at a time; take a part with "
                                   "'bart slice {1} 0'",
                                   shape_text(array, path), dimension));
  }
}

void check_shapes(const NumberArray& data, const NumberArray& places, const KSpaceFiles& files) {
  ArrayShape samples = places.shape();
  if (samples.size() < 2 || samples.back() < 2 || samples.back() > 3) {
    reject_input(
        files.trajectory,
        fmt::format("it is {}, but a trajectory must be {}", shape_text(places, files.trajectory),
                    names_npy(files.trajectory) ? "(..., 2) or (..., 3)" : "3 x samples x spokes"));
  }
  check_bart_dimensions(places, files.trajectory, 3);
  check_bart_dimensions(data, files.data, 4);
  samples.pop_back();
  samples = without_ones(samples);

  ArrayShape each_coil = data.shape();
  if (!names_npy(files.data)) {
    each_coil.erase(each_coil.begin(), each_coil.end() - 3);
  } else if (!each_coil.empty() && without_ones(each_coil) != samples) {
    each_coil.erase(each_coil.begin());
  }
  if (without_ones(each_coil) == samples) return;
  reject_input(files.data,
               fmt::format("it is {}, which does not match {}, of {}; the data must be {}",
                           shape_text(data, files.data), files.trajectory.string(),
                           shape_text(places, files.trajectory),
                           names_npy(files.data) ? "(...) or (coils, ...) for a trajectory of "
                                                   "(..., axes)"
                                                 : "1 x samples x spokes x coils"));
}

/// The largest magnitude of each coordinate, which must all be real and finite.
Reach measure_reach(const NumberArray& places, const fs::path& path) {
  const std::size_t columns = places.shape().back();
  Reach reach{};
  for (std::size_t i = 0; i < places.size(); ++i) {
    const std::complex<double> value = places[i];
    if (!std::isfinite(value.real()) || value.imag() != 0) {
      reject_input(path, fmt::format("coordinate {} of sample {} is {}; correct it, or remove the "
                                     "sample",
                                     i % columns, i / columns,
                                     std::isfinite(value.real()) ? "not real" : "not finite"));
    }
    reach[i % columns] = std::max(reach[i % columns], std::abs(value.real()));
  }
  return reach;
}

std::array<int, 3> choose_size(const KSpaceFiles& files, const Reach& reach) {
  const auto spanned = std::ranges::count_if(reach, [](double most) { return most > slack; });
  if (spanned < 2) {
    reject_input(files.trajectory,
                 "its samples lie along one axis, and an image needs two or three; check the file");
  }
  std::array<int, 3> size{1, 1, 1};
  for (std::size_t axis = 0; axis < size.size(); ++axis) {
    if (files.size.size() > 1 && axis < files.size.size()) {
      size[axis] = files.size[axis];
    } else if (reach[axis] <= slack) {
      continue;
    } else if (files.size.size() == 1) {
      size[axis] = files.size.front();
    } else if (files.size.empty()) {
      if (2 * reach[axis] > max_image_side) {
        reject_input(files.trajectory,
                     fmt::format("it reaches {:g} cycles across the field, which needs over {} "
                                 "pixels; check its unit, or give --size",
                                 reach[axis], max_image_side));
      }
      size[axis] = 2 * static_cast<int>(std::ceil(reach[axis] - slack));
    }
    if (size[axis] == 1 && reach[axis] > slack) {
      throw UsageError(
          fmt::format("{} spans axis {}, to which --size gives one pixel; give it more",
                      files.trajectory.string(), "XYZ"[axis]));
    }
  }
  return size;
}

double to_cycles(double coordinate, TrajectoryUnit unit, int side) {
  if (unit == TrajectoryUnit::field_cycles) return coordinate;
  return coordinate * side / (unit == TrajectoryUnit::pixel_radians ? 2 * pi : 1);
}

/// Fills the trajectory, and returns the numbers of the samples that it holds.
std::vector<std::size_t> place_samples(const NumberArray& places, TrajectoryUnit unit,
                                       KSpace& kspace) {
  const std::size_t columns = places.shape().back();
  std::vector<double>& cycles = kspace.trajectory.cycles;
  std::vector<std::size_t> kept;
  for (std::size_t sample = 0; sample < places.size() / columns; ++sample) {
    bool fits = true;
    for (std::size_t axis = 0; axis < kspace.size.size(); ++axis) {
      const int side = kspace.size[axis];
      if (side == 1) continue;
      cycles.push_back(
          axis < columns ? to_cycles(places[sample * columns + axis].real(), unit, side) : 0);
      fits = fits && std::abs(cycles.back()) <= side / 2.0 + slack;
    }
    if (fits) kept.push_back(sample);
    cycles.resize(kept.size() * kspace.trajectory.axes());
  }
  return kept;
}

Values take_values(const NumberArray& data, const fs::path& path, std::size_t samples,
                   const std::vector<std::size_t>& kept) {
  Values values;
  values.reserve(data.size() / samples * kept.size());
  for (std::size_t coil = 0; coil < data.size() / samples; ++coil) {
    for (const std::size_t sample : kept) {
      const std::complex<float> value = values.emplace_back(data[coil * samples + sample]);
      if (std::isfinite(value.real()) && std::isfinite(value.imag())) continue;
      reject_input(path, fmt::format("sample {} of coil {} is not a finite 32-bit number; correct "
                                     "it, or remove the sample",
                                     sample, coil));
    }
  }
  return values;
}

}  // namespace

std::size_t Trajectory::pixels() const {
  return std::accumulate(shape.begin(), shape.end(), std::size_t{1}, std::multiplies());
}

std::array<double, 3> Trajectory::place(std::size_t sample) const {
  const double* at = &cycles[sample * axes()];
  return {at[0], at[1], axes() == 3 ? at[2] : 0};
}

Trajectory cartesian_grid(const std::vector<int>& shape) {
  Trajectory grid{shape};
  grid.cycles.resize(grid.pixels() * grid.axes());
  for (std::size_t point = 0; point < grid.samples(); ++point) {
    std::size_t rest = point;
    for (std::size_t axis = grid.axes(); axis-- > 0; rest /= shape[axis]) {
      const int cycles = static_cast<int>(rest % shape[axis]) - shape[axis] / 2;
      grid.cycles[point * grid.axes() + axis] = cycles;
    }
  }
  return grid;
}

KSpace read_kspace(const KSpaceFiles& files, const RunContext& context) {
  const TrajectoryUnit unit = files.unit.value_or(TrajectoryUnit::field_cycles);
  if (unit != TrajectoryUnit::field_cycles && files.size.empty())
    throw UsageError("a trajectory in units of a pixel does not tell the image's size; add --size");
  const NumberArray data = read_array(files.data);
  const NumberArray places = read_array(files.trajectory);
  check_shapes(data, places, files);
  const Reach reach = measure_reach(places, files.trajectory);

  KSpace kspace{choose_size(files, reach)};
  for (const int side : kspace.size) {
    if (side > 1) kspace.trajectory.shape.push_back(side);
  }
  const std::size_t samples = places.size() / places.shape().back();
  const std::vector<std::size_t> kept = place_samples(places, unit, kspace);
  if (kept.empty())
    reject_input(files.trajectory,
                 "every sample is too fine for the image; check --size and --unit");
  kspace.values = take_values(data, files.data, samples, kept);

  if (kept.size() < samples) {
    context.warning(fmt::format("{} of {} samples are too fine for this --size, and are left out",
                                samples - kept.size(), samples));
  }
  if (!files.unit && std::ranges::max(reach) <= pi + slack) {
    context.warning(fmt::format(
        "{} reaches only {:.3g} cycles across the field; if it is in radians or cycles a pixel, "
        "give --unit",
        files.trajectory.string(), std::ranges::max(reach)));
  }
  return kspace;
}

}  // namespace uvsplat::mri
