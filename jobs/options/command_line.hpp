#pragma once

#include <string>

#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

/// The shell command that asks for these options, with every number exact and every name quoted.
/// It leaves out defaults, but not those of the weights and the gridder, which may change.
std::string image_command_line(const ImagingOptions& options);

}  // namespace uvsplat
