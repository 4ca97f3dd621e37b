#pragma once

#include <optional>
#include <string>

#include "engine/core/observation.hpp"

namespace uvsplat {

struct Field {
  std::string name;
  std::optional<SkyDirection> direction;
  std::string unsupported_frame;  ///< The frame's name, when there is no direction.
};

}  // namespace uvsplat
