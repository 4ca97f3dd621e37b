#pragma once

#include <optional>
#include <vector>

#include "engine/gpu/commands.hpp"
#include "engine/raster/batches.hpp"
#include "engine/raster/sample_packing.hpp"

namespace uvsplat::raster {

/// Polarisation products with the same rows and channels.
using ProductSets = std::span<const SampleSet* const>;

/// The sorted samples and their sprites, on the device for every major cycle. Their places are held
/// once, and each product has its own values and prediction.
class DeviceSamples {
 public:
  /// One batch's part of the arrays that the products share.
  struct View {
    gpu::TexelRange records;
    gpu::TexelRange addresses;
    gpu::BufferRange sprites;
  };
  /// What select() chose for the products after the first, as products.glsl reads it.
  struct Selected {
    std::vector<gpu::TexelRange> arrays;
    int offset = 0;
    int bare = 0;
  };

  DeviceSamples(gpu::Device& device, ProductSets products, const ImagingPlan& plan,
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
  /// The first product's values go into the records, and the others' are found with selected().
  void select(IndexRange products, const Values& values);
  Selected selected(std::size_t batch, IndexRange products) const;
  void free_scratch();

  Values start_prediction(int product);
  /// After start_prediction().
  gpu::BufferRange predicted(std::size_t batch, int product) const;

 private:
  /// Batches that share buffers, since devices limit both the size and the number of allocations.
  struct Page {
    IndexRange batches;
    std::size_t samples = 0;
    std::size_t sprites = 0;
  };
  /// Where a batch begins in its page.
  struct Offsets {
    std::size_t page, sample, sprite;
  };
  /// A buffer for each page; or none, while it is not needed.
  using Array = std::vector<gpu::Buffer>;
  struct Prediction;
  struct ProductArrays {
    const SampleSet* samples = nullptr;
    Array measured;
    std::shared_ptr<Prediction> prediction;
    Array computed;
    bool is_computed = false;  ///< Whether the selected values are there, and not in `measured`.
  };

  Array make_array(std::size_t sample_bytes) const;
  gpu::TexelRange part(const Array& array, std::size_t batch, gpu::TexelFormat format) const;
  PackingSource packing(int product) const;
  void for_each_batch(std::size_t page,
                      const std::function<void(const Batch&, const Offsets&)>& visit) const;
  void write_records(int product);
  void write_values(int product);
  void write_taylor_weights(double reference_hz);
  void run_selection(const ProductArrays& product, const Values& values, const Array& target);

  gpu::Device& device_;
  SpriteLayout layout_;
  double n_centre_;
  std::vector<std::vector<double>> scales_;
  BulkVector<ChannelRun> runs_;
  std::vector<Batch> batches_;
  std::vector<Offsets> offsets_;
  std::vector<Page> pages_;
  Array records_;
  Array addresses_;
  Array sprites_;
  std::vector<ProductArrays> products_;
  Array taylor_weights_;  ///< Uploaded when first needed.
  double reference_hz_ = 0;
  /// Which half of `measured` the selected products are read from.
  Values::Source source_ = Values::Source::data;
  /// Whose data or ones the records hold, if they hold either.
  std::optional<std::pair<int, Values::Source>> in_records_;
};

}  // namespace uvsplat::raster
