#pragma once

#include <functional>

#include "api/imaging_options.hpp"
#include "engine/core/error.hpp"
#include "engine/core/run_context.hpp"
#include "engine/kernels/sample_extent.hpp"

namespace uvsplat {

/// The data are sound, but every sample is dropped.
struct NoSamples : InputError {
  using InputError::InputError;
};

/// The selected samples, in memory. At least one is kept.
struct LoadedData {
  std::string origin;  ///< The inputs' names, for messages.
  Observation observation;
  SampleSet samples;
  SampleCounts counts;
  SampleExtent extent;
};

/// Reads all of a source, calling `between_chunks` as it goes. Throws NoSamples.
LoadedData load_data(VisibilitySource& source, const DataOptions& options,
                     const RunContext& context, const std::function<void()>& between_chunks = {});

/// Fills in whichever of the size and the scale is zero, and says what it chose.
ImageGeometry choose_geometry(ImageGeometry wanted, const LoadedData& data,
                              const RunContext& context);

/// Drops the samples that do not fit the grid, weights the rest, and logs the counts.
void fit_to_image(LoadedData& data, const ImageGeometry& geometry, const Weighting& weighting,
                  const RunContext& context);

}  // namespace uvsplat
