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
  struct Values {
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
  void reload(int product);
  /// The first product's values go into the records, and the others' are found with values().
  void select(IndexRange products, Visibilities which);
  Values values(std::size_t batch, IndexRange products) const;
  void free_residuals();

  void clear_prediction(int product);
  /// After clear_prediction().
  gpu::BufferRange predicted(std::size_t batch, int product) const;
  std::vector<BulkVector<Complex>> prediction(int product) const;
  void free_prediction(int product) { products_[product].prediction.clear(); }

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
  struct ProductArrays {
    const SampleSet* samples = nullptr;
    Array measured;
    Array prediction;
    Array residual;
    Visibilities selected = Visibilities::data;
  };

  Array make_array(std::size_t sample_bytes) const;
  gpu::TexelRange part(const Array& array, std::size_t batch, gpu::TexelFormat format) const;
  PackingSource packing(int product) const;
  void for_each_batch(std::size_t page,
                      const std::function<void(const Batch&, const Offsets&)>& visit) const;
  void write_records(int product);
  void write_values(int product);
  void run_selection(const ProductArrays& product, const Array& target);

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
  /// Whose values the records hold, and which.
  std::optional<std::pair<int, Visibilities>> in_records_;
};

}  // namespace uvsplat::raster
