#pragma once

#include <complex>
#include <random>
#include <vector>

#include "engine/core/units.hpp"
#include "engine/ops/backend.hpp"
#include "tests/support/pixels.hpp"

namespace uvsplat::test {

/// A coplanar array's measurement of a sky, straight from the equations.
class DirectSum {
 public:
  enum class Imaged { data, ones, residual };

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

  void major_cycle(const Image& model, Image& residual) {
    ++forward_calls;
    backend_.upload(residual_of(backend_.download(model)), residual);
  }

  void adjoint(Imaged which, Image& image) { backend_.upload(image_of_values(which), image); }

  HostImage residual_of(const HostImage& model) {
    predict(model);
    return image_of_values(Imaged::residual);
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

  HostImage image_of_values(Imaged which) const {
    return image_of(geometry_, [&](int x, int y) {
      double sum = 0;
      for (const Sample& sample : samples_) {
        Value value = which == Imaged::ones ? 1 : sample.data;
        if (which == Imaged::residual) value -= sample.predicted;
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
