#include "engine/clean/taylor_terms.hpp"

#include <Eigen/LU>

namespace uvsplat {

std::vector<double> inverse_moment_matrix(const std::map<double, double>& weight_at_hz,
                                          double reference_hz, int terms) {
  Eigen::MatrixXd moments = Eigen::MatrixXd::Zero(terms, terms);
  for (const auto& [hz, weight] : weight_at_hz) {
    for (int i = 0; i < terms * terms; ++i) {
      const int power = i / terms + i % terms;
      moments(i) += weight * std::pow(hz / reference_hz - 1, power);
    }
  }
  const Eigen::MatrixXd inverse = moments.inverse() * moments(0, 0);
  return {inverse.data(), inverse.data() + inverse.size()};
}

Values TaylorTerms::forward(const ImageList<const Image>& models, const RunContext& context) {
  Values sum;
  for (int k = 0; k < models.size(); ++k)
    sum += inner_->forward({models[k], models.first}, context).taylor_weighted(reference_hz_, k);
  return sum;
}

void TaylorTerms::adjoint(const Values& values, const ImageList<Image>& images,
                          const RunContext& context) {
  for (int k = 0; k < images.size(); ++k)
    inner_->adjoint(values.taylor_weighted(reference_hz_, k), {images[k], images.first}, context);
}

}  // namespace uvsplat
