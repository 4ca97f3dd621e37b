#pragma once

#include "jobs/image/sample_feed.hpp"
#include "jobs/image/source_search.hpp"

namespace uvsplat {

/// The selected samples of the first product, in memory. At least one is kept.
struct LoadedData : DataSummary {
  SampleSet samples;
};

/// Reads all of a source. Throws NoSamples.
LoadedData load_data(VisibilitySource& source, const DataOptions& options,
                     const RunContext& context);

/// Refuses as soon as it is plain that the samples will not fit, not when the system kills the run.
void check_room(const std::string& origin, double expected_bytes, double available_bytes);

/// How wide an image should be, by the primary beam or else by the shortest baselines.
struct WantedField {
  double radians = 0;
  bool of_beam = false;
  /// If set, it finds the sources beyond an image, which then grows to hold them.
  std::function<std::vector<FarSource>(const ImageGeometry&)> find_sources;
  int max_size = 8192;  ///< For that.
};

/// Fills in whichever of the size and the scale is zero, and says what it chose.
ImageGeometry choose_geometry(ImageGeometry wanted, const DataSummary& data,
                              const WantedField& field, const RunContext& context);
/// With the `source` of the samples, it looks for far sources too.
ImageGeometry choose_geometry(ImageGeometry wanted, const LoadedData& data,
                              const RunContext& context, VisibilitySource* source = nullptr);

/// Once the samples beyond the grid are dropped: warns of those, logs the counts and the weighting,
/// and throws NoSamples if none is left.
void log_samples(const DataSummary& data, const ImageGeometry& geometry, const Weighting& weighting,
                 const RunContext& context);
[[noreturn]] void reject_taper(const DataSummary& data, const Weighting& weighting);

/// Drops the samples that do not fit the grid, weights the rest, and logs the counts.
void fit_to_image(LoadedData& data, const ImageGeometry& geometry, const Weighting& weighting,
                  const RunContext& context);

}  // namespace uvsplat
