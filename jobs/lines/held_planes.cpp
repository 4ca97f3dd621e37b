#include "jobs/lines/held_planes.hpp"

#include <algorithm>

namespace uvsplat {

void HeldPlanes::hold(const PlaneLabel& label, const HostImage& image) {
  geometry_ = image.geometry;
  labels_.try_emplace(label.id, label);
  if (label.weight == 0 ||
      std::ranges::all_of(image.pixels, [](float pixel) { return pixel == 0; }))
    return;
  if (!file_) file_.emplace(folder_);
  const auto bytes = std::as_bytes(std::span(image.pixels));
  file_->write(offsets_[{label.id, label.role}] = file_->extend(bytes.size()), bytes);
}

HostImage HeldPlanes::read(PlaneId id, ImageRole role) const {
  HostImage image(geometry_);
  if (const auto found = offsets_.find({id, role}); found != offsets_.end())
    file_->read(found->second, std::as_writable_bytes(std::span(image.pixels)));
  return image;
}

}  // namespace uvsplat
