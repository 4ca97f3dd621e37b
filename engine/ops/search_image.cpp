#include "engine/ops/search_image.hpp"

#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

/// A pivot below this share of its diagonal element is lost in the PSFs' own error.
constexpr double min_pivot = 1e-5;

/// L⁻¹, where H = L Lᵀ.
std::optional<Matrix> inverse_cholesky(const Matrix& hessian) {
  const std::size_t size = hessian.size();
  Matrix lower(size, std::vector<double>(size));
  Matrix inverse = lower;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = hessian[i][j];
      for (std::size_t k = 0; k < j; ++k) rest -= lower[i][k] * lower[j][k];
      if (j == i && !(rest > min_pivot * std::abs(hessian[i][i]))) return {};
      lower[i][j] = j == i ? std::sqrt(rest) : rest / lower[j][j];
    }
    for (std::size_t j = 0; j <= i; ++j) {
      double rest = j == i ? 1 : 0;
      for (std::size_t k = j; k < i; ++k) rest -= lower[i][k] * inverse[k][j];
      inverse[i][j] = rest / lower[i][i];
    }
  }
  return inverse;
}

/// Each row is a channel, or an average of some, times the root of its weight.
Matrix squared_rows(const Joining& joining) {
  const std::vector<double>& weights = joining.channel_weights;
  const std::vector<int>& into = joining.averaged_into;
  Matrix rows(into.empty() ? weights.size() : into.back() + 1, std::vector<double>(weights.size()));
  for (std::size_t i = 0; i < weights.size(); ++i) rows[into.empty() ? i : into[i]][i] = weights[i];
  for (std::vector<double>& row : rows) {
    const double root = std::sqrt(std::accumulate(row.begin(), row.end(), 0.0));
    for (double& element : row) element /= root;
  }
  return rows;
}

}  // namespace

Matrix hessian_of(Backend& backend, std::span<const Image* const> psf_moments) {
  std::vector<double> centres;
  for (const Image* psf : psf_moments)
    centres.push_back(backend.pixel(*psf, psf->geometry().centre_x(), psf->geometry().centre_y()));
  const auto terms = std::ssize(centres) / 2 + 1;
  Matrix hessian;
  for (auto first = centres.begin(); std::ssize(hessian) < terms; ++first)
    hessian.emplace_back(first, first + terms);
  return hessian;
}

std::optional<Matrix> search_rows(const Matrix& hessian) {
  std::optional<Matrix> rows = inverse_cholesky(hessian);
  if (!rows) return {};
  for (std::vector<double>& row : *rows) {
    for (double& element : row) element *= std::sqrt(hessian[0][0]);
  }
  return rows;
}

std::optional<Matrix> inverse_of(const Matrix& hessian) {
  const std::optional<Matrix> root = inverse_cholesky(hessian);
  if (!root) return {};
  const std::size_t size = hessian.size();
  Matrix inverse(size, std::vector<double>(size));
  for (const std::vector<double>& row : *root) {
    for (std::size_t i = 0; i < size; ++i) {
      for (std::size_t j = 0; j < size; ++j) inverse[i][j] += row[i] * row[j];
    }
  }
  return inverse;
}

Matrix search_rows(Backend& backend, const Joining& joining) {
  if (joining.squared) return squared_rows(joining);
  if (joining.psf_moments.empty()) return {joining.channel_weights};
  const Matrix hessian = hessian_of(backend, joining.psf_moments);
  if (const auto rows = search_rows(hessian)) return *rows;
  throw InputError(
      fmt::format("the data have too few frequencies to tell {} Taylor terms apart; lower --nterms",
                  hessian.size()));
}

std::vector<const Image*> residuals_of(std::span<const CleanPlane> planes) {
  std::vector<const Image*> images;
  for (const CleanPlane& plane : planes) images.push_back(&plane.residual);
  return images;
}

std::vector<const Image*> models_of(std::span<const CleanPlane> planes) {
  std::vector<const Image*> images;
  for (const CleanPlane& plane : planes) images.push_back(&plane.model);
  return images;
}

SearchImage::SearchImage(Backend& backend, Matrix rows, int products)
    : backend_(backend),
      rows_(std::move(rows)),
      products_(products),
      searched_(Joining{.products = products}.searched_products()) {}

SearchImage::SearchImage(Backend& backend, const Joining& joining)
    : SearchImage(backend, search_rows(backend, joining), joining.products) {
  searched_ = joining.searched_products();
}

const Image& SearchImage::of(std::span<const Image* const> residuals, const Image* weight) {
  const auto sums = sums_of(residuals);
  if (sums.size() == 1) return weighted(sums.front(), weight);
  Image& result = add_up(sums.front(), result_);
  for (const std::vector<Term>& terms : std::span(sums).subspan(1)) {
    const Term sum = terms.size() == 1 ? terms.front() : Term{&add_up(terms, row_), 1};
    backend_.apply(PixelOperation::hypot, result, *sum.image, sum.factor);
  }
  if (weight) backend_.apply(PixelOperation::multiply, result, *weight);
  return result;
}

double SearchImage::noise(std::span<const Image* const> residuals, const Image* weight,
                          const Image* mask) {
  double noise = 0;
  for (const std::vector<Term>& terms : sums_of(residuals))
    noise = std::hypot(noise, backend_.robust_noise(weighted(terms, weight), mask));
  return noise;
}

void SearchImage::release() {
  result_.reset();
  row_.reset();
}

/// Each searched product's each row, less its zeros.
std::vector<std::vector<SearchImage::Term>> SearchImage::sums_of(
    std::span<const Image* const> residuals) const {
  std::vector<std::vector<Term>> sums;
  for (const int product : searched_) {
    for (const std::vector<double>& row : rows_) {
      std::vector<Term>& terms = sums.emplace_back();
      for (std::size_t i = 0; i < row.size(); ++i) {
        if (row[i] != 0) terms.push_back({residuals[i * products_ + product], row[i]});
      }
      if (terms.empty()) terms.push_back({residuals[product], 0});
    }
  }
  return sums;
}

Image& SearchImage::add_up(std::span<const Term> terms, std::unique_ptr<Image>& target) {
  const ImageGeometry& geometry = terms.front().image->geometry();
  if (!target || target->geometry() != geometry) target = backend_.make_image(geometry);
  backend_.apply(PixelOperation::assign, *target, *terms.front().image, terms.front().factor);
  for (const Term& term : terms.subspan(1))
    backend_.apply(PixelOperation::add, *target, *term.image, term.factor);
  return *target;
}

const Image& SearchImage::weighted(std::span<const Term> terms, const Image* weight) {
  if (!weight && terms.size() == 1 && terms.front().factor == 1) return *terms.front().image;
  Image& result = add_up(terms, result_);
  if (weight) backend_.apply(PixelOperation::multiply, result, *weight);
  return result;
}

}  // namespace uvsplat
