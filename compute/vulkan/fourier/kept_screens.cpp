#include "compute/vulkan/fourier/kept_screens.hpp"

#include <tuple>
#include <utility>

namespace uvsplat {
namespace {

thread_local KeptScreens* screens_in_use = nullptr;

/// All that a ScreenTable depends on.
auto screen_inputs(const ImagingPlan& plan) {
  const auto taper = [](const Kernel& kernel) {
    return std::tuple(kernel.shape, kernel.support, kernel.beta);
  };
  const WPlanes& planes = plan.planes;
  return std::tuple(plan.geometry, plan.grid_width, plan.grid_height, taper(plan.kernel),
                    taper(planes.kernel.value_or(Kernel())), planes.n_centre, planes.origin_w,
                    planes.step_w);
}

}  // namespace

KeptScreens::Use::Use(KeptScreens& kept) : outer_(std::exchange(screens_in_use, &kept)) {}

KeptScreens::Use::~Use() {
  screens_in_use = outer_;
}

std::shared_ptr<const ScreenTable> KeptScreens::table_for(gpu::Device& device,
                                                          const ImagingPlan& plan) {
  if (screens_in_use == nullptr) return std::make_shared<ScreenTable>(device, plan);
  for (const auto& [own, table] : screens_in_use->tables_) {
    if (screen_inputs(own) == screen_inputs(plan)) return table;
  }
  return screens_in_use->tables_.emplace_back(plan, std::make_shared<ScreenTable>(device, plan))
      .second;
}

}  // namespace uvsplat
