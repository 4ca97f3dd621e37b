#pragma once

#include "cli/command.hpp"
#include "jobs/mri/reconstruction.hpp"

namespace uvsplat::cli {

/// The flags that say how to read and reconstruct k-space. `options` must outlive them.
FlagGroup mri_flags(std::string title, mri::MriOptions& options);

}  // namespace uvsplat::cli
