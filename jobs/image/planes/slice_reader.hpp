#pragma once

#include "jobs/image/memory_plan.hpp"
#include "jobs/image/planes/channel_store.hpp"
#include "jobs/image/planes/slices.hpp"
#include "jobs/image/ranks/division.hpp"

namespace uvsplat {

/// Not /tmp, which is often memory.
std::filesystem::path scratch_folder(const ImagingOptions& options);

/// Reads and weights a rank's slices, as many at a time as the memory allows. The channels of a
/// long cube come from a scratch file, a few at a time, and any other batch takes a pass over the
/// data. Where even one slice is too many, they stream from a scratch file. The arguments must
/// outlive it.
class SliceReader {
 public:
  /// With `one_batch`, all the slices come together.
  SliceReader(VisibilitySource& source, const ImagingOptions& options, const Division& division,
              const MemoryBudget& budget, const RunContext& context, bool one_batch);

  const Observation& observation() const { return feed_.observation(); }
  const PlaneLayout& layout() const { return layout_; }
  /// The first pass. It fills in the size and the scale where they are zero, and refuses data that
  /// leave nothing to image. `field_rad`, unless 0, is the width for the size to cover.
  /// `between_chunks` is called as it goes.
  ImageGeometry survey(const ImageGeometry& wanted, double field_rad,
                       const std::function<void()>& between_chunks);
  /// Of the whole team's samples.
  const DataSummary& summary() const { return summary_; }

  /// After the survey; empty at the end.
  std::vector<Slice> next_batch();
  /// It is made when first asked for.
  const std::shared_ptr<ScratchFile>& scratch();

 private:
  /// Returns whether the disk has room.
  bool open_store(int batch_channels);
  DataSummary read_data(const std::function<void(ProductChunks)>& take, bool to_disk,
                        const std::function<void()>& between_chunks);
  DataSummary read_batch(const std::function<void()>& between_chunks);
  void visit_samples(const std::function<void(const SampleSet&)>& visit) const;

  VisibilitySource& source_;
  const ImagingOptions& options_;
  const Division& division_;
  MemoryBudget budget_;
  const RunContext& context_;
  SampleFeed feed_;
  PlaneLayout layout_;
  bool caches_ = false;
  std::shared_ptr<ScratchFile> scratch_;
  std::optional<ChannelStore> store_;
  int batch_slices_ = 0;
  int next_slice_ = 0;
  ImageGeometry geometry_;
  DataSummary summary_;
  std::vector<Slice> batch_;
};

}  // namespace uvsplat
