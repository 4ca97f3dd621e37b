#pragma once

#include <vector>

#include "engine/gpu/commands.hpp"
#include "engine/raster/batches.hpp"

namespace uvsplat::raster {

/// The sorted samples and their sprites, on the device for every major cycle.
class DeviceSamples {
 public:
  /// One batch's part of each array.
  struct View {
    gpu::TexelRange records;
    gpu::TexelRange addresses;
    gpu::TexelRange measured;
    gpu::TexelRange prediction;
    gpu::BufferRange sprites;
  };

  DeviceSamples(gpu::Device& device, const SampleSet& samples, const ImagingPlan& plan,
                const SpriteLayout& layout, const RunContext& context);

  /// Before upload(), for a gridder that draws.
  void make_sprites(int touched_planes);
  /// Before upload(), for one that does not: hands over a batch's runs, to be put in any order
  /// within each slab. Batches may be taken on several threads.
  std::span<ChannelRun> take_runs(std::size_t batch);
  void upload();

  const std::vector<Batch>& batches() const { return batches_; }
  View view(std::size_t batch) const;

  /// Uploads the values and weights again.
  void reload();
  void select(Visibilities which);
  void clear_prediction();
  std::vector<BulkVector<Complex>> prediction() const;

 private:
  /// A buffer that holds the arrays of several batches, since devices limit both the size and the
  /// number of allocations.
  struct Page {
    IndexRange batches;
    std::size_t bytes = 0;
    gpu::Buffer buffer;
  };
  /// Where a batch's arrays begin in its page.
  struct Offsets {
    std::size_t page, records, addresses, measured, prediction, sprites;
  };

  void write_batch(std::size_t batch, std::byte* page, double weight_scale) const;

  gpu::Device& device_;
  const SampleSet& samples_;
  SpriteLayout layout_;
  double n_centre_;
  std::vector<std::vector<double>> scales_;
  BulkVector<ChannelRun> runs_;
  std::vector<Batch> batches_;
  std::vector<Offsets> offsets_;
  std::vector<Page> pages_;
  Visibilities selected_ = Visibilities::data;
  bool predicted_ = false;
};

}  // namespace uvsplat::raster
