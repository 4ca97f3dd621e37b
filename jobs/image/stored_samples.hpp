#pragma once

#include <map>

#include "jobs/image/loaded_data.hpp"

namespace uvsplat {

/// Samples that are read once, and then imaged with any cuts and weights. They are shifted, and
/// have the data's own weights.
struct StoredSamples : LoadedData {
  DataOptions source;   ///< The inputs, the selection, the shift and the options for lines.
  PlaneOptions planes;  ///< Those that the selection's SpectralPlan is for, if it has one.
  /// Without such a plan: whether a run with many channels would make one.
  bool would_convert = false;
  std::vector<SampleSet> other_products;
  Instrument instrument;  ///< Only its stations, unless beams or screens need it.
  Numbering numbering;
  IndexRange steps;  ///< Those that have rows here.
  IndexRange channels;
  std::map<int, double> step_times_s;
  std::map<int, ChannelEdges> bands;

  double bytes() const;
  /// Those that a SpectralPlan has made have no place in a selection, and all stay.
  IndexRange channels_in(const Selection& wanted) const;
  /// Copies of the chunks. `wanted` may have fewer time steps and channels, and the samples outside
  /// those are dropped where they lie, so that every reading has the same rows.
  std::unique_ptr<VisibilitySource> replay(const Selection& wanted) const;
  /// Of the first product, about one row in `1 / share`, picked at random but always alike.
  StoredSamples subset(double share) const;
};

/// Throws NoSamples, or ResourceError if they do not fit the options' memory.
StoredSamples store_samples(ImagingOptions options, const RunContext& context);

}  // namespace uvsplat
