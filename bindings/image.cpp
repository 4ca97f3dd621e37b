#include "uvsplat/image.hpp"

#include <fmt/core.h>

#include "bindings/held_images.hpp"
#include "engine/core/error.hpp"

namespace uvsplat {

const ImagePlane& ImageResult::operator[](std::string_view kind) const {
  const ImagePlane* found = nullptr;
  for (const ImagePlane& plane : planes) {
    if (plane.kind == kind && (!found || plane.channel < found->channel)) found = &plane;
  }
  if (!found) throw UsageError(fmt::format("this run made no plane of the kind '{}'", kind));
  return *found;
}

ImageResult image(const std::vector<std::filesystem::path>& inputs, const Options& options,
                  const Monitor& monitor) {
  HeldImages held = hold_images({{inputs.begin(), inputs.end()}, options}, monitor);
  return {{std::move_iterator(held.planes.begin()), std::move_iterator(held.planes.end())},
          held.report};
}

std::string_view version() {
  return UVSPLAT_VERSION;
}

}  // namespace uvsplat
