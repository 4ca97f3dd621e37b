#pragma once

#include <span>
#include <vector>

namespace uvsplat {

/// The square matrix, by rows, that turns values at these frequencies into those of the polynomial
/// that fits them by weighted least squares. It is empty where the polynomial would meet them all.
std::vector<double> polynomial_projection(std::span<const double> frequencies_hz,
                                          std::span<const double> weights, int terms);

}  // namespace uvsplat
