#pragma once

#include "cli/command.hpp"
#include "jobs/image/image_job.hpp"
#include "jobs/options/image_flags.hpp"

namespace uvsplat::cli {

/// Images, writes the report if `flags` ask for one, and prints a summary.
void run_image(const ImageFlags& flags, const ImagingOptions& options, Console& console,
               Team& team = alone(), const SourceOpener& opener = {});

}  // namespace uvsplat::cli
