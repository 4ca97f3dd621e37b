#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// Small, and by rows.
using Matrix = std::vector<std::vector<double>>;

/// Of T Taylor terms, from their 2T − 1 PSFs: element (i, j) is the centre of PSF i + j.
Matrix hessian_of(Backend& backend, std::span<const Image* const> psf_moments);
/// √H₀₀ L⁻¹, where H = L Lᵀ. These rows turn the terms' residuals into ones of equal and
/// independent noise, whose squares add up to what a component would take from χ². None if H is
/// singular.
std::optional<Matrix> search_rows(const Matrix& hessian);
/// None if it is singular.
std::optional<Matrix> inverse_of(const Matrix& hessian);
/// One row of channel weights, a row for each squared channel, or the rows of the Taylor terms.
/// Throws InputError if the data cannot tell the terms apart.
Matrix search_rows(Backend& backend, const Joining& joining);

std::vector<const Image*> residuals_of(std::span<const CleanPlane> planes);
std::vector<const Image*> models_of(std::span<const CleanPlane> planes);

/// The image in which the peaks of a set are sought: √Σ (row · residuals)² over searched products
/// and rows, with the sign of the first product's first row, times a weight. Residuals are laid out
/// as in Joining. It keeps at most two images, and none for a single plane without a weight.
class SearchImage {
 public:
  SearchImage(Backend& backend, Matrix rows, int products);
  SearchImage(Backend& backend, const Joining& joining);

  /// One of the residuals, or an image of its own that lasts until the next call.
  const Image& of(std::span<const Image* const> residuals, const Image* weight = nullptr);
  /// The root of the sum of the rows' squared robust noises.
  double noise(std::span<const Image* const> residuals, const Image* weight = nullptr,
               const Image* mask = nullptr);
  /// Frees its images until they are next needed.
  void release();

 private:
  struct Term {
    const Image* image;
    double factor;
  };

  std::vector<std::vector<Term>> sums_of(std::span<const Image* const> residuals) const;
  Image& add_up(std::span<const Term> terms, std::unique_ptr<Image>& target);
  const Image& weighted(std::span<const Term> terms, const Image* weight);

  Backend& backend_;
  Matrix rows_;
  int products_;
  std::vector<int> searched_;
  std::unique_ptr<Image> result_;
  std::unique_ptr<Image> row_;
};

}  // namespace uvsplat
