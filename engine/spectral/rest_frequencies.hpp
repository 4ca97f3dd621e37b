#pragma once

#include <string>
#include <string_view>

#include "engine/core/numbering.hpp"

namespace uvsplat {

/// A frequency with its unit, or the name of a common line in any letter case and punctuation,
/// such as HI or CO2-1. Throws a UsageError that lists the names.
double parse_rest_frequency_hz(std::string_view text);

/// The name of the common line that lies nearest to a band, if one is near; otherwise empty.
std::string_view line_near(ChannelEdges band);

}  // namespace uvsplat
