#pragma once

#include <span>
#include <valarray>
#include <vector>

namespace uvsplat {

/// Weighted least squares through polynomials that are orthonormal over the places. The normal
/// equations would lose every digit in a narrow band.
class PolynomialFit {
 public:
  /// It has fewer terms where the places that have a weight cannot fix so many.
  PolynomialFit(const std::valarray<double>& places, std::vector<double> weights, int terms);

  /// Of the polynomial that fits a value at each place, from the lowest power.
  std::vector<double> coefficients(const std::vector<double>& values) const;
  /// The square matrix, by rows, that turns those values into the polynomial's.
  std::vector<double> projection() const;

 private:
  struct Polynomial {
    std::valarray<double> values;  ///< At the places.
    std::valarray<double> coefficients;
  };

  double dot(std::span<const double> a, std::span<const double> b) const;

  std::vector<double> weights_;
  std::vector<Polynomial> basis_;
};

/// The projection of a fit over these frequencies. It is empty where the polynomial would meet them
/// all.
std::vector<double> polynomial_projection(std::span<const double> frequencies_hz,
                                          std::span<const double> weights, int terms);

}  // namespace uvsplat
