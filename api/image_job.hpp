#pragma once

#include "api/image_outputs.hpp"
#include "api/imaging_report.hpp"

namespace uvsplat {

/// Reads, weights, images, cleans and writes. Whatever can be refused is refused before gridding.
ImagingReport run_imaging(const ImagingOptions& options, const RunContext& context, const Delivery& delivery = {});

}  // namespace uvsplat
