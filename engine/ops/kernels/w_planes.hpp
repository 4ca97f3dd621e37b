#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "engine/core/units.hpp"
#include "engine/ops/kernels/kernel.hpp"

namespace uvsplat {

/// How w-stacking spreads each sample over planes of constant w. Samples with w < 0 are conjugated
/// first, and n − 1 is taken about `n_centre`; each of the two halves the number of planes.
///
/// The range of w is cut into slabs, and a sample in slab s touches planes s … s + touched − 1.
/// A strong w-term gets many slabs and a gridding kernel along w (Arras et al. 2021). A mild one
/// gets one slab and interpolates between a few well-placed planes, which takes fewer.
struct WPlanes {
  double n_centre = 0;
  double min_w = 0;
  double slabs_per_w = 0;
  int slabs = 1;
  int touched = 1;
  std::optional<Kernel> kernel;

  /// Plane p lies at origin_w + steps[p] · step_w. Whole steps keep phases exact in integers.
  double origin_w = 0;
  double step_w = 0;
  std::vector<int> steps;

  double error = 0;  ///< For the worst sample at the worst pixel.
  double noise_gain = 1;

  int count() const { return slabs + touched - 1; }
  double w(int plane) const { return origin_w + steps[plane] * step_w; }
  /// How many passes of `slots` planes a sample takes part in, on average.
  double passes_per_sample(int slots) const {
    return slabs == 1 ? std::ceil(1.0 * touched / slots) : 1 + (touched - 1.0) / slots;
  }
  /// How many radians the w-term turns across a slab, at most.
  double slab_phase() const { return touched == 1 ? 0 : 2 * pi * -n_centre / slabs_per_w; }
  /// The touched planes' weights, at places from 0 at a slab's start to 1 at its end.
  std::vector<std::vector<double>> weights_at(std::span<const double> places) const;
  /// The same at `rows` evenly spaced places, both ends included.
  std::vector<std::vector<double>> tabulate_weights(int rows) const;
};

inline constexpr int max_w_planes = 16384;

/// The layouts worth considering for |w| in [min_w, max_w] and n − 1 in [lowest_n, 0], each with an
/// error within `tolerance`. There are none when it would take more than max_w_planes.
std::vector<WPlanes> w_plane_choices(double min_w, double max_w, double lowest_n, double tolerance);

}  // namespace uvsplat
