#pragma once

#include "api/planes/slices.hpp"

namespace uvsplat {

/// Reads and weights a run's slices, as many at a time as the memory allows. Each batch takes a
/// pass over the data. The arguments must outlive it.
class SliceReader {
 public:
  /// Throws ResourceError if the slices that belong together cannot fit.
  SliceReader(VisibilitySource& source, const ImagingOptions& options, const RunContext& context);

  const Observation& observation() const { return feed_.observation(); }
  const PlaneLayout& layout() const { return layout_; }
  /// The first pass. It fills in the size and the scale where they are zero, and refuses data that
  /// leave nothing to image. `field_rad`, unless 0, is the width for the size to cover.
  /// `between_chunks` is called as it goes.
  ImageGeometry survey(const ImageGeometry& wanted, double field_rad,
                       const std::function<void()>& between_chunks);
  const DataSummary& summary() const { return summary_; }

  /// After the survey; empty at the end.
  std::vector<Slice> next_batch();
  /// What the last batch holds.
  double batch_bytes() const { return batch_bytes_; }

 private:
  SliceCollector start_batch();

  const ImagingOptions& options_;
  const RunContext& context_;
  SampleFeed feed_;
  PlaneLayout layout_;
  int batch_slices_ = 0;
  int next_slice_ = 0;
  double batch_bytes_ = 0;
  ImageGeometry geometry_;
  DataSummary summary_;
  std::vector<Slice> batch_;
};

}  // namespace uvsplat
