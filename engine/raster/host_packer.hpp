#pragma once

#include <functional>

#include "engine/raster/sample_packing.hpp"
#include "engine/raster/sample_pages.hpp"

namespace uvsplat::raster {

/// Sorts and packs on the host, which is quicker than a software driver's shaders.
class HostPacker final : public Packer {
 public:
  /// Is given the batches and all their runs. It may put a batch's runs in any order within each
  /// slab, or give it sprites.
  using Arrange = std::function<void(std::span<Batch>, std::span<ChannelRun>)>;

  /// Fills `pages`. `addresses` gets those pages, and is written along with the records.
  HostPacker(ProductSets products, const SpriteLayout& layout, double n_centre,
             const Arrange& arrange, SamplePages& pages, SampleArray& addresses,
             const RunContext& context);

  void pack(const SampleSet& samples, SampleArray& measured, SampleArray* records) override;
  void pack_taylor_weights(double reference_hz, SampleArray& weights) override;
  void unpack(const SampleSet& samples, const SampleArray& prediction,
              ChunkValues& result) const override;

 private:
  /// Calls visit(runs, first sample in the page) for pieces of its batches, on all the threads.
  void for_each_piece(
      std::size_t page,
      const std::function<void(std::span<const ChannelRun>, std::size_t)>& visit) const;

  const SampleSet& first_product_;
  SpriteLayout layout_;
  double n_centre_;
  const SamplePages& pages_;
  SampleArray& addresses_;
  std::vector<std::vector<double>> scales_;
  BulkVector<ChannelRun> runs_;
};

}  // namespace uvsplat::raster
