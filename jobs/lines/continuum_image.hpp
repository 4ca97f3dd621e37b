#pragma once

#include "jobs/image/image_job.hpp"

namespace uvsplat {

/// Images and cleans the line-free channels under the name NAME-continuum, and gives `options` that
/// model and its geometry. All the team calls it. Returns the files that it wrote.
std::vector<std::filesystem::path> image_continuum(ImagingOptions& options, bool writes_files,
                                                   Team& team, const RunContext& context);

}  // namespace uvsplat
