#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/observation.hpp"

namespace uvsplat {

struct FacetOutline {
  std::string place;  ///< Such as "facets.reg, line 3", for messages.
  std::string name;   ///< Often empty.
  std::vector<SkyDirection> corners;
  std::optional<SkyDirection> direction;  ///< Towards which its gains and beams hold.
};

/// DS9 polygons, each of which may be followed by a point. There is at least one, in the frame of
/// `image`. Throws an InputError that names the line.
std::vector<FacetOutline> read_facets(const std::filesystem::path& path, const SkyDirection& image);

}  // namespace uvsplat
