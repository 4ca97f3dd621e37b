#include "engine/clean/taylor_terms.hpp"

#include <Eigen/LU>

#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

/// Puts the values back as they were when it ends.
class SavedValues {
 public:
  explicit SavedValues(SampleSet& samples) : samples_(samples), values_(samples.size()) {
    parallel_for(samples.size(), [&](std::size_t i) { values_[i] = samples[i].value; });
  }
  SavedValues(const SavedValues&) = delete;
  SavedValues& operator=(const SavedValues&) = delete;
  ~SavedValues() {
    for (std::size_t i = 0; i < values_.size(); ++i) samples_[i].value.swap(values_[i]);
  }

 private:
  SampleSet& samples_;
  std::vector<BulkVector<Complex>> values_;
};

}  // namespace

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

template <class Visitor>
void TaylorTerms::for_each_kept(Visitor&& visit) {
  parallel_for(samples_.size(), [&](std::size_t c) {
    const SampleChunk& chunk = samples_[c];
    std::vector<double> offsets = chunk.frequency_hz;
    for (double& offset : offsets) offset = offset / reference_hz_ - 1;
    for (std::size_t i = 0; i < chunk.size();) {
      for (const double x : offsets) {
        if (chunk.weight[i] > 0) visit(c, i, static_cast<float>(x));
        ++i;
      }
    }
  });
}

void TaylorTerms::image_powers(std::span<Image* const> images, const RunContext& context) {
  for (std::size_t power = 0; power < images.size(); ++power) {
    if (power > 0)
      for_each_kept([&](std::size_t c, std::size_t i, float x) { samples_[c].value[i] *= x; });
    measurement_.reload(context);
    measurement_.adjoint(Visibilities::data, *images[power], context);
  }
}

void TaylorTerms::psf_moments(std::span<Image* const> images, const RunContext& context) {
  const SavedValues data(samples_);
  for_each_kept([&](std::size_t c, std::size_t i, float /*x*/) { samples_[c].value[i] = 1; });
  image_powers(images, context);
}

void TaylorTerms::residuals(std::span<const Image* const> models, std::span<Image* const> images,
                            const RunContext& context) {
  const SavedValues data(samples_);
  for (std::size_t term = 0; term < models.size(); ++term) {
    measurement_.forward(*models[term], context);
    const std::vector<BulkVector<Complex>> predicted = measurement_.prediction();
    for_each_kept([&](std::size_t c, std::size_t i, float x) {
      Complex part = predicted[c][i];
      for (std::size_t power = 0; power < term; ++power) part *= x;
      samples_[c].value[i] -= part;
    });
  }
  image_powers(images, context);
}

}  // namespace uvsplat
