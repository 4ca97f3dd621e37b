#pragma once

#include <map>

#include "jobs/image/loaded_data.hpp"

namespace uvsplat {

/// Samples that are read once, and then imaged with any cuts and weights. They are shifted, and
/// have the data's own weights.
struct StoredSamples : LoadedData {
  DataOptions source;  ///< The inputs, the selection and the shift.
  std::vector<SampleSet> other_products;
  Instrument instrument;  ///< Only its stations, unless beams or screens need it.
  Numbering numbering;
  IndexRange steps;  ///< Those that have rows here.
  IndexRange channels;
  std::map<int, double> step_times_s;
  std::map<int, ChannelEdges> bands;

  double bytes() const;
  /// Copies of the chunks. `wanted` may have fewer time steps and channels, and the samples outside
  /// those are dropped where they lie, so that every reading has the same rows.
  std::unique_ptr<VisibilitySource> replay(const Selection& wanted) const;
  /// Of the first product, about one row in `1 / share`, picked at random but always alike.
  StoredSamples subset(double share) const;
};

/// Throws NoSamples, or ResourceError if they do not fit the options' memory.
StoredSamples store_samples(const ImagingOptions& options, const RunContext& context);

}  // namespace uvsplat
