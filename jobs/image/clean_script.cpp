#include "jobs/image/clean_script.hpp"

namespace uvsplat {

CleanScript::CleanScript(const CleanOptions& options)
    : options_(options),
      steps_(is_from_file()
                 ? read_clean_steps(options.clean_steps)
                 : std::vector<CleanStep>{{options.deconvolver, options.clean, options.mask,
                                           options.drawn_mask, options.automatic_depth}}) {
  for (const CleanStep& step : steps_) {
    if (!step.mask.empty()) masks_.try_emplace(step.mask, step.mask);
  }
}

ImageGeometry CleanScript::complete(ImageGeometry wanted, const SkyDirection& centre) const {
  for (const auto& [path, mask] : masks_) wanted = mask.complete(wanted, centre);
  return wanted;
}

void CleanScript::match(const PlaneLayout& layout, bool by_number) {
  for (auto& [path, mask] : masks_) mask.match(layout.observation(), layout.bands(), by_number);
}

std::shared_ptr<const HostImage> CleanScript::mask_of(const CleanStep& step,
                                                      const ImageGeometry& geometry,
                                                      std::span<const MaskedPlane> planes) const {
  if (step.mask.empty()) return step.drawn_mask;
  return std::make_shared<HostImage>(masks_.at(step.mask).pixels(geometry, planes));
}

}  // namespace uvsplat
