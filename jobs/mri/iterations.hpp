#pragma once

#include <functional>

#include "compute/nufft/nufft.hpp"
#include "jobs/mri/kspace.hpp"

namespace uvsplat::mri {

/// When conjugate gradients stop.
struct Stopping {
  int iterations = 40;
  /// After a step that takes less than this share off the misfit, what is left is mostly noise,
  /// which further steps would magnify.
  double min_gain = 0.01;
};

/// The transform between the trajectory's samples and its pixels, over `fields` fields of view.
Nufft make_transform(const Trajectory& trajectory, const NufftOptions& options, int fields = 1);

/// Pipe and Menon's (1999) iteration w ← w / (w ⊛ C), for the area that each sample stands for.
/// C is the square of the field of view's own sinc, so that a Cartesian grid's weights are 1.
std::vector<float> pipe_menon_weights(const Trajectory& trajectory, int iterations,
                                      const NufftOptions& options, const RunContext& context);

/// Conjugate gradients, from zero towards the image that minimises
/// Σ weight · |its forward transform − value|². `progress` hears the share that is done.
Values least_squares(Nufft& transform, std::span<const std::complex<float>> values,
                     std::span<const float> weights, const Stopping& stopping,
                     const std::function<void(double)>& progress);

}  // namespace uvsplat::mri
