#pragma once

#include "jobs/image/imaging_report.hpp"
#include "jobs/image/planes/slice_imager.hpp"

// Checks of a slice whose residuals are still its dirty images.

namespace uvsplat {

/// Throws InputError for pixels that are not finite. Returns how many products are blank.
int check_dirty_images(const SliceImager& slice, const std::string& origin);

/// Compares them with the direct sum of `samples`, and notes the worst. All the team calls it.
void verify_slice(const SliceImager& slice, const Slice& samples, ImagingReport& report,
                  const RunContext& context, Team& team);

}  // namespace uvsplat
