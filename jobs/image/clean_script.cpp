#include "jobs/image/clean_script.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "engine/clean/edge_mask.hpp"
#include "engine/clean/local_rms.hpp"
#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

void check_noise_map(const LocalRmsSettings& local, const ImageGeometry& geometry) {
  if (!local.pixels) return;
  const ImageGeometry& own = local.pixels->geometry;
  if (own.width == geometry.width && own.height == geometry.height) return;
  throw InputError(
      fmt::format("{}: the map of the noise has {} x {} pixels, but the image {} x {}; make it "
                  "anew, or change --size",
                  local.image.string(), own.width, own.height, geometry.width, geometry.height));
}

}  // namespace

CleanScript::CleanScript(const CleanOptions& options)
    : options_(options),
      steps_(is_from_file()
                 ? read_clean_steps(options.clean_steps)
                 : std::vector<CleanStep>{{options.deconvolver, options.clean, options.mask,
                                           options.drawn_mask, options.automatic_depth}}) {
  std::map<std::filesystem::path, std::shared_ptr<const HostImage>> noise_maps;
  for (CleanStep& step : steps_) {
    if (!step.mask.empty()) masks_.try_emplace(step.mask, step.mask);
    LocalRmsSettings& local = step.settings.local_rms;
    if (local.image.empty()) continue;
    std::shared_ptr<const HostImage>& map = noise_maps[local.image];
    if (!map) map = std::make_shared<HostImage>(read_rms_image(local.image));
    local.pixels = map;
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
  check_noise_map(step.settings.local_rms, geometry);
  const bool has_edges = masks_edges(step.settings);
  if (step.mask.empty() && !has_edges) return step.drawn_mask;
  HostImage mask;
  if (!step.mask.empty()) {
    mask = masks_.at(step.mask).pixels(geometry, planes);
  } else if (step.drawn_mask) {
    mask = *step.drawn_mask;
  } else {
    mask = HostImage(geometry);
    std::ranges::fill(mask.pixels, 1.0F);
  }
  if (has_edges) clear_edges(mask, step.settings);
  if (has_edges && planes.empty() &&
      std::ranges::count(mask.pixels, 0.0F) == std::ssize(mask.pixels))
    throw InputError(
        "--clean-border or --horizon-mask leaves no pixel to clean; lower it, or widen the mask");
  return std::make_shared<HostImage>(std::move(mask));
}

}  // namespace uvsplat
