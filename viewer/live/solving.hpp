#pragma once

#include "engine/calibration/model_fit.hpp"
#include "viewer/live/open_data.hpp"

namespace uvsplat::live {

// Work on a request's kept samples that makes no image.

/// The options with which `data` can be read again.
ImagingOptions reading_options(const OpenData& data, ImagingOptions options);

struct Solved {
  std::shared_ptr<const GainSolutions>
      gains;  ///< With any earlier ones; null if none was confirmed.
  std::string summary;
  bool replaces_model = false;  ///< The gains owe nothing to it, and may have moved the source.
};

/// One round against `request.start`, or else against a point; or all the rounds of `auto`, which
/// makes its own models. It reads the files.
Solved solve_gains(const Request& request, CalibrationOptions calibration,
                   const RunContext& context);

/// Fits the request's components to its first product.
ModelFit fit_components(const Request& request, const RunContext& context);

/// The request's components on its pixels, in every plane of the first product.
SharedModel model_of_components(const Request& request);

}  // namespace uvsplat::live
