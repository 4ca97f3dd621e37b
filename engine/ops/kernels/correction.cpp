#include "engine/ops/kernels/correction.hpp"

namespace uvsplat {
namespace {

std::vector<double> inverse_taper(const Kernel& kernel, int last, double cycles_per_step) {
  std::vector<double> values(last + 1, 1.0);
  if (kernel.support == 0) return values;
  const Taper taper(kernel);
  for (int i = 0; i <= last; ++i) values[i] = 1 / taper(i * cycles_per_step);
  return values;
}

}  // namespace

Correction::Correction(const ImagingPlan& plan)
    : geometry_(plan.geometry),
      n_centre_(plan.planes.n_centre),
      along_x_(inverse_taper(plan.kernel, plan.geometry.centre_x(), 1.0 / plan.grid_width)),
      along_y_(inverse_taper(plan.kernel, plan.geometry.centre_y(), 1.0 / plan.grid_height)),
      along_n_(4, 1.0) {
  if (!plan.planes.kernel) return;
  steps_per_n_ = n_steps / std::abs(plan.planes.n_centre);
  along_n_ = inverse_taper(*plan.planes.kernel, n_steps + 3, plan.planes.step_w / steps_per_n_);
}

}  // namespace uvsplat
