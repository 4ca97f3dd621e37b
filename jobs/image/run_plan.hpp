#pragma once

#include "compute/gridder_choice.hpp"
#include "jobs/image/imaging_report.hpp"
#include "jobs/image/memory_plan.hpp"

namespace uvsplat {

/// Merges a slice's samples. Returns the part of the epsilon that it has used.
double compress_slice(Slice& slice, const ImageGeometry& geometry, double epsilon,
                      ImagingReport& report, const RunContext& context, Team& team);
/// What is left of an epsilon for the gridder.
double gridding_epsilon(double epsilon, double error_so_far);

/// Fills in and logs the report's gridder, device and plan.
void report_plan(const SliceImager& slice, double epsilon, double error_so_far,
                 ImagingReport& report, const RunContext& context);

}  // namespace uvsplat
