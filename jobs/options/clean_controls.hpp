#pragma once

#include <cstddef>

#include "jobs/options/imaging_options.hpp"

namespace uvsplat {

// What follows from the options that say how planes are joined, and how their cycles go.

/// Throws a UsageError that names the options which are at odds.
void validate_clean_controls(const ImagingOptions& options);
/// Whether minor cycles must keep their residuals up to date, which takes convolutions.
bool keeps_residuals(const ImagingOptions& options);
/// The whole images that averaged channels, local PSFs and a map of the noise add to so many
/// slices.
int images_for_clean_controls(const ImagingOptions& options, std::size_t slices);

}  // namespace uvsplat
