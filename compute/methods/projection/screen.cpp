#include "compute/methods/projection/screen.hpp"

#include <cmath>

#include "engine/core/phasor.hpp"

namespace uvsplat::projection {
namespace {

/// On average, interpolating between a table's entries multiplies the image by this.
double dimming(double cycles_per_entry) {
  const double angle = pi * cycles_per_entry;
  return angle == 0 ? 1 : std::pow(std::sin(angle) / angle, 2);
}

}  // namespace

std::vector<ScreenPoint> make_screen(const ProjectionPlan& plan, const BeamPatterns* beams,
                                     int pattern) {
  const auto side = static_cast<std::size_t>(plan.screen_side());
  const Taper taper(plan.grid.kernel);
  std::vector<double> l(side);
  std::vector<double> m(side);
  std::vector<double> along(side);
  for (std::size_t i = 0; i < side; ++i) {
    const int j = static_cast<int>(i) - (plan.even ? 0 : plan.screen_reach());
    const double cycles = -1.0 * j / plan.period();
    l[i] = cycles * plan.grid.cells_per_u();
    m[i] = cycles * plan.grid.cells_per_v();
    along[i] = taper(cycles) / plan.period();
    if (plan.interpolates()) along[i] /= dimming(cycles / plan.grid.oversampling);
  }
  std::vector<float> gains(side * side, 1);
  if (beams) beams->evaluate(pattern, l, m, gains);

  std::vector<ScreenPoint> screen(side * side);
  for (std::size_t j = 0; j < side; ++j) {
    for (std::size_t i = 0; i < side; ++i) {
      const double n = n_minus_1(std::min(l[i] * l[i] + m[j] * m[j], 1.0));
      const double turns = plan.step_w * (n - plan.grid.planes.n_centre);
      // Half-way between planes a phase step Δ dims by Δ²/8. This splits that error evenly.
      const double lift = plan.interpolates() ? 1 + std::pow(2 * pi * turns, 2) / 16 : 1;
      screen[j * side + i] = {
          static_cast<float>(along[i] * along[j] * gains[j * side + i] * lift),
          static_cast<std::uint32_t>(std::llround(within_half_turn(turns) * 0x1p32))};
    }
  }
  return screen;
}

}  // namespace uvsplat::projection
