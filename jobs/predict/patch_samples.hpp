#pragma once

#include <vector>

#include "engine/ops/values.hpp"
#include "engine/sky/jones_screens.hpp"
#include "jobs/predict/target.hpp"

namespace uvsplat {

/// The samples of one patch in one block, as an operator takes them, and the way back.
class PatchSamples {
 public:
  /// All the arguments must outlive it. With `within`, it has only the samples that those screens
  /// cover.
  PatchSamples(const Target& target, const Patch& patch, TargetBlock& block,
               const ImageGeometry& geometry, const JonesScreens* within = nullptr);

  const SampleSet& samples() const { return samples_; }
  /// Adds the operator's prediction of one plane to the block's cells.
  void add(const ModelPlane& plane, const ChunkValues& prediction);

 private:
  /// Where a chunk's samples belong.
  struct Origin {
    std::size_t band = 0;
    std::vector<std::size_t> rows;  ///< Among the band's in the block.
    std::vector<int> channels;      ///< Of the band's setup.
  };

  const Part& field_of(const Origin& origin) const;
  SampleChunk make_chunk(const Origin& origin) const;
  void add_rows(Origin origin);
  void add_chunk(const ModelPlane& plane, std::size_t index, const BulkVector<Complex>& values);

  const Target& target_;
  TargetBlock& block_;
  const ImageGeometry& geometry_;
  SampleSet samples_;
  std::vector<Origin> origins_;
};

}  // namespace uvsplat
