#pragma once

#include <vector>

#include "engine/formats/datasets/part.hpp"

namespace uvsplat {

/// The different ones that the files give for the selected windows.
std::vector<double> rest_frequencies_hz(const std::vector<Part>& parts);

/// The times and frequencies that the parts span, with the first part's names and centre.
Observation observe(const std::vector<Part>& parts);
Numbering number(const std::vector<Part>& parts, const ChannelFilter& filter);

}  // namespace uvsplat
