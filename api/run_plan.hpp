#pragma once

#include "api/gridder_choice.hpp"
#include "api/imaging_report.hpp"
#include "api/planes/slice_imager.hpp"

namespace uvsplat {

using SliceImagers = std::vector<std::unique_ptr<SliceImager>>;

/// How many images are in memory while so many slices are imaged together.
int images_held(const ImagingOptions& options, std::size_t slices, bool multiscale);

/// Throws ResourceError unless the slices fit the device, and with `held_bytes` of samples the
/// budget. Returns what they need.
double check_memory(const SliceImagers& slices, int images, double held_bytes, double budget_bytes);

/// Merges a slice's samples. Returns the part of the epsilon that it has used.
double compress_slice(Slice& slice, const ImageGeometry& geometry, double epsilon,
                      ImagingReport& report, const RunContext& context);
/// What is left of an epsilon for the gridder.
double gridding_epsilon(double epsilon, double error_so_far);

/// Fills in and logs the report's gridder, device and plan.
void report_plan(const SliceImager& slice, double epsilon, double error_so_far,
                 ImagingReport& report, const RunContext& context);

}  // namespace uvsplat
