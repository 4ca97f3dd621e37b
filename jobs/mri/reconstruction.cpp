#include "jobs/mri/reconstruction.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/input_file.hpp"
#include "jobs/mri/voronoi.hpp"

namespace uvsplat::mri {
namespace {

void check_memory(const KSpace& kspace, const MriOptions& options) {
  // Beside two arrays for each coil: a padded grid, and the method's own arrays.
  const bool pipe = options.method != Method::burs && options.density == Density::pipe;
  const double spare = pipe && kspace.trajectory.axes() == 3 ? 32 : 20;
  const double bytes = 8 * static_cast<double>(kspace.trajectory.pixels()) *
                       (2 * static_cast<double>(kspace.coils()) + spare);
  const auto memory = static_cast<double>(host_memory_bytes());
  if (bytes <= memory) return;
  throw ResourceError(
      fmt::format("an image of {} needs about {}, and this machine has {}; use a smaller --size{}",
                  fmt::join(kspace.trajectory.shape, " x "), format_bytes(bytes),
                  format_bytes(memory), pipe ? ", or another --density" : ""));
}

std::vector<float> density_weights(const Trajectory& trajectory, const MriOptions& options,
                                   const RunContext& context) {
  if (options.density == Density::voronoi) return voronoi_weights(trajectory, context);
  if (options.density == Density::pipe)
    return pipe_menon_weights(trajectory, options.density_iterations, options.nufft, context);
  // Equal shares of the whole of k-space.
  std::vector<float> weights(trajectory.samples(), static_cast<float>(trajectory.pixels()) /
                                                       static_cast<float>(trajectory.samples()));
  return weights;
}

/// Without weights, each is 1.
Values grid_coils(Nufft& transform, const Values& values, std::span<const float> weights,
                  std::size_t pixels, const RunContext& context) {
  const std::size_t coils = values.size() / transform.points();
  Values images(coils * pixels);
  Values weighted(transform.points());
  for (std::size_t coil = 0; coil < coils; ++coil) {
    context.progress("Gridding", static_cast<double>(coil) / static_cast<double>(coils));
    for (std::size_t i = 0; i < weighted.size(); ++i)
      weighted[i] = values[coil * weighted.size() + i] * (weights.empty() ? 1 : weights[i]);
    transform.adjoint(weighted, std::span(images).subspan(coil * pixels, pixels));
  }
  return images;
}

/// The same samples, for an image with a few more pixels across the same field. A grid's k-space
/// wraps around, so a fit on the image's own pixels would have to reconcile samples at opposite
/// edges, and would grow worse as it converged.
Trajectory with_finer_pixels(Trajectory trajectory) {
  constexpr int spare_cycles = 2;
  for (int& side : trajectory.shape) side += 2 * spare_cycles;
  return trajectory;
}

/// The k-space of the least-squares images, at the points of the image's Cartesian grid. Sets
/// `plan` to that of the transform that does the work.
Values fit_grid(const KSpace& kspace, const MriOptions& options, std::string& plan,
                const RunContext& context) {
  const Trajectory fine = with_finer_pixels(kspace.trajectory);
  const std::vector<float> weights = density_weights(fine, options, context);
  Nufft at_samples = make_transform(fine, options.nufft);
  plan = at_samples.describe();
  Nufft at_grid =
      make_transform(with_finer_pixels(cartesian_grid(kspace.trajectory.shape)), options.nufft);
  Values grids(kspace.coils() * at_grid.points());
  for (std::size_t coil = 0; coil < kspace.coils(); ++coil) {
    const auto values = std::span(kspace.values).subspan(coil * fine.samples(), fine.samples());
    const Values image =
        least_squares(at_samples, values, weights, options.stopping, [&](double done) {
          context.progress(
              "Solving", (static_cast<double>(coil) + done) / static_cast<double>(kspace.coils()));
        });
    at_grid.forward(image, std::span(grids).subspan(coil * at_grid.points(), at_grid.points()));
  }
  return grids;
}

}  // namespace

Values root_sum_of_squares(const Values& coils, std::size_t length) {
  Values combined(length);
  for (std::size_t place = 0; place < length; ++place) {
    double sum = 0;
    for (std::size_t i = place; i < coils.size(); i += length)
      sum += std::norm(std::complex<double>(coils[i]));
    combined[place] = static_cast<float>(std::sqrt(sum));
  }
  return combined;
}

Reconstruction reconstruct(const KSpace& kspace, const MriOptions& options,
                           const RunContext& context) {
  check_memory(kspace, options);
  const Trajectory& trajectory = kspace.trajectory;
  const std::size_t pixels = trajectory.pixels();
  // This checks the transform's options, so it comes before any long work.
  Nufft transform = options.method == Method::gridding
                        ? make_transform(trajectory, options.nufft)
                        : make_transform(cartesian_grid(trajectory.shape), options.nufft);
  const ThreadLimit limit(options.nufft.threads);
  Reconstruction made{.size = kspace.size, .plan = transform.describe()};
  if (options.method == Method::gridding) {
    made.images = grid_coils(transform, kspace.values,
                             density_weights(trajectory, options, context), pixels, context);
  } else {
    const Values grids = options.method == Method::cg
                             ? fit_grid(kspace, options, made.plan, context)
                             : resample_by_blocks(kspace, options.burs, context);
    made.images = grid_coils(transform, grids, {}, pixels, context);
  }
  if (made.coils() > 1 && !options.keep_coils)
    made.images = root_sum_of_squares(made.images, pixels);
  if (!std::ranges::all_of(made.images, [](auto pixel) { return std::isfinite(std::abs(pixel)); }))
    reject_input(options.files.data,
                 "its values are too large for a 32-bit image; scale them down");
  return made;
}

}  // namespace uvsplat::mri
