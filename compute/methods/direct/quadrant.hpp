#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "engine/core/host_image.hpp"

// The four pixels at (±l, ±m) share their w-term, and their fringes along l and m differ only in
// the signs of the sines. So the sums run over one quadrant of the image.

namespace uvsplat::direct {

/// Four mirrored pixels as the parts that are even in l and m, odd in l, odd in m, and odd in both.
using Parities = std::array<double, 4>;

inline constexpr int patch_side = 32;

/// Some points of a square of the quadrant, which share their factors along l and m.
struct Patch {
  struct Point {
    double n_minus_1;
    std::uint8_t column;  ///< Its index in `columns`.
    std::uint8_t row;
  };
  double scale_rad = 0;
  std::vector<int> columns;  ///< In pixels from the centre, towards positive l.
  std::vector<int> rows;
  std::vector<Point> points;
  std::vector<Parities> fluxes;  ///< Of each point, where the patch is of a model.
};

std::vector<Patch> patches_of_sky(const ImageGeometry& geometry);
/// Only the points that hold some flux.
std::vector<Patch> patches_of_model(const HostImage& model);

/// Sets the patch's pixels, and their remainders if the image has any, from each point's sums.
void unfold(const Patch& patch, const std::vector<Parities>& sums, HostImage& image);

}  // namespace uvsplat::direct
