#pragma once

#include <cmath>
#include <vector>

#include "engine/ops/kernels/plan.hpp"

namespace uvsplat {

/// The factor that undoes the tapers of a plan's kernels along u, v and w. A kernel with a support
/// of 0 has none.
class Correction {
 public:
  explicit Correction(const ImagingPlan& plan);

  /// At x and y pixels (≥ 0) from the image's centre, where n − 1 is `n` past the plan's n_centre.
  double operator()(int x, int y, double n) const {
    const double place = std::abs(n) * steps_per_n_;
    const int step = static_cast<int>(place);
    // Newton's cubic through this step and the next three.
    const double* at = &along_n_[step];
    const double t = place - step;
    const double second = at[2] - 2 * at[1] + at[0];
    const double third = at[3] - 3 * (at[2] - at[1]) - at[0];
    return along_x_[x] * along_y_[y] *
           (at[0] + t * (at[1] - at[0] + (t - 1) * (0.5 * second + (t - 2) * (1 / 6.0) * third)));
  }

  /// For x from 0 to the image's edge, y pixels from its centre. It is zero off the sky.
  template <class Real>
  void fill_row(int y, Real* row) const {
    for (int x = 0; x <= geometry_.centre_x(); ++x) {
      const double r_squared =
          geometry_.r_squared(geometry_.centre_x() - x, geometry_.centre_y() - y);
      if (r_squared >= 1) {
        row[x] = 0;
      } else {
        row[x] =
            static_cast<Real>(steps_per_n_ == 0 ? along_x_[x] * along_y_[y]
                                                : (*this)(x, y, n_minus_1(r_squared) - n_centre_));
      }
    }
  }

 private:
  static constexpr int n_steps = 2048;
  ImageGeometry geometry_;
  double n_centre_;
  std::vector<double> along_x_;
  std::vector<double> along_y_;
  std::vector<double> along_n_;
  double steps_per_n_ = 0;
};

}  // namespace uvsplat
