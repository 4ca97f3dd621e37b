#pragma once

#include <filesystem>
#include <map>
#include <optional>

#include "engine/samples/scratch_file.hpp"
#include "jobs/image/planes/plane_image.hpp"

namespace uvsplat {

/// Images that wait in a scratch file, so that memory does not grow with their number.
class HeldPlanes {
 public:
  explicit HeldPlanes(std::filesystem::path folder) : folder_(std::move(folder)) {}

  void hold(const PlaneLabel& label, const HostImage& image);
  /// In the order of their ids, with the label of the first image of each.
  const std::map<PlaneId, PlaneLabel>& planes() const { return labels_; }
  /// Any thread may call it.
  HostImage read(PlaneId id, ImageRole role) const;
  const ImageGeometry& geometry() const { return geometry_; }

 private:
  std::filesystem::path folder_;
  std::optional<ScratchFile> file_;
  ImageGeometry geometry_;
  std::map<PlaneId, PlaneLabel> labels_;
  /// An image of zeros has none, and nor has a blank one.
  std::map<std::pair<PlaneId, ImageRole>, std::uint64_t> offsets_;
};

}  // namespace uvsplat
