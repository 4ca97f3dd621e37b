#pragma once

#include <vector>

#include "engine/formats/datasets/part.hpp"

namespace uvsplat {

/// The times and frequencies that the parts span, with the first part's names and centre.
Observation observe(const std::vector<Part>& parts);
Numbering number(const std::vector<Part>& parts, const ChannelFilter& filter);

}  // namespace uvsplat
