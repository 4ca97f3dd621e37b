#pragma once

#include <complex>
#include <random>
#include <vector>

#include "engine/core/units.hpp"
#include "engine/ops/measurement_operator.hpp"
#include "tests/support/pixels.hpp"

namespace uvsplat::test {

/// A coplanar array's measurement of a sky, straight from the equations.
class DirectSum final : public MeasurementOperator {
 public:
  DirectSum(Backend& backend, const HostImage& sky, int samples, double noise_jy)
      : backend_(backend), geometry_(sky.geometry) {
    std::mt19937 random(1);
    std::normal_distribution<double> normal;
    for (int i = 0; i < samples; ++i) {
      const double u = 0.15 * normal(random) / geometry_.scale_rad;
      const double v = 0.15 * normal(random) / geometry_.scale_rad;
      Sample& sample = samples_.emplace_back();
      for (int x = 0; x < geometry_.width; ++x) sample.along_x.push_back(turn(u * geometry_.l(x)));
      for (int y = 0; y < geometry_.height; ++y) sample.along_y.push_back(turn(v * geometry_.m(y)));
    }
    predict(sky);
    for (Sample& sample : samples_) {
      sample.data = sample.predicted + noise_jy * Value{normal(random), normal(random)};
    }
  }

  void reload(const RunContext& /*context*/) override {}

  void forward(const Image& model, const RunContext& /*context*/) override {
    ++forward_calls;
    predict(backend_.download(model));
  }

  void adjoint(Visibilities which, Image& image, const RunContext& /*context*/) override {
    backend_.upload(image_of_values(which), image);
  }

  std::vector<BulkVector<Complex>> prediction() override {
    BulkVector<Complex> values;
    for (const Sample& sample : samples_) values.emplace_back(sample.predicted);
    return {values};
  }

  HostImage residual_of(const HostImage& model) {
    predict(model);
    return image_of_values(Visibilities::residual);
  }

  /// Anything but 1 makes the operator disagree with its PSF.
  double prediction_gain = 1;
  int forward_calls = 0;

 private:
  using Value = std::complex<double>;
  struct Sample {
    std::vector<Value> along_x;
    std::vector<Value> along_y;
    Value data;
    Value predicted;
  };

  static Value turn(double cycles) { return std::polar(1.0, 2 * pi * cycles); }

  void predict(const HostImage& model) {
    for (Sample& sample : samples_) sample.predicted = 0;
    for (int y = 0; y < geometry_.height; ++y) {
      for (int x = 0; x < geometry_.width; ++x) {
        const double flux = prediction_gain * model.at(x, y);
        if (flux == 0) continue;
        for (Sample& one : samples_) one.predicted += flux * one.along_x[x] * one.along_y[y];
      }
    }
  }

  HostImage image_of_values(Visibilities which) const {
    return image_of(geometry_, [&](int x, int y) {
      double sum = 0;
      for (const Sample& sample : samples_) {
        Value value = which == Visibilities::ones ? 1 : sample.data;
        if (which == Visibilities::residual) value -= sample.predicted;
        sum += (value * std::conj(sample.along_x[x] * sample.along_y[y])).real();
      }
      return sum / static_cast<double>(samples_.size());
    });
  }

  Backend& backend_;
  ImageGeometry geometry_;
  std::vector<Sample> samples_;
};

}  // namespace uvsplat::test
