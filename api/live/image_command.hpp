#pragma once

#include <string>

#include "api/imaging_options.hpp"

namespace uvsplat {

/// The shell command that asks for these options, with every number exact and every name quoted.
/// It always gives the size, the scale and the gridder, whose defaults may change.
std::string image_command_line(const ImagingOptions& options);

}  // namespace uvsplat
