#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/kernels/plan.hpp"

namespace uvsplat {

/// The factor that undoes the tapers of a plan's kernels along u, v and w.
class Correction {
 public:
  explicit Correction(const ImagingPlan& plan);

  /// At x and y pixels (≥ 0) from the image's centre, where n − 1 is `n` past the plan's n_centre.
  double operator()(int x, int y, double n) const {
    const double place = std::abs(n) * steps_per_n_;
    const int step = std::min(static_cast<int>(place), n_steps - 1);
    return along_x_[x] * along_y_[y] *
           (along_n_[step] + (place - step) * (along_n_[step + 1] - along_n_[step]));
  }

 private:
  static constexpr int n_steps = 2048;
  std::vector<double> along_x_;
  std::vector<double> along_y_;
  std::vector<double> along_n_;
  double steps_per_n_ = 0;
};

}  // namespace uvsplat
