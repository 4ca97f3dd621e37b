#pragma once

#include <optional>
#include <vector>

#include "engine/raster/host_packer.hpp"
#include "engine/raster/sorting/device_packer.hpp"

namespace uvsplat::raster {

/// The sorted samples, on the device for every major cycle. Their places are held once, and each
/// product has its own values and prediction.
class DeviceSamples {
 public:
  /// One batch's part of the arrays that the products share.
  struct View {
    gpu::TexelRange records;
    gpu::TexelRange addresses;
  };
  /// What select() chose for the products after the first, as products.glsl reads it.
  struct Selected {
    std::vector<gpu::TexelRange> arrays;
    int offset = 0;
    int bare = 0;
  };

  DeviceSamples(gpu::Device& device, ProductSets products, const ImagingPlan& plan,
                const SpriteLayout& layout);

  /// Whether to sort them on the device. One of the next two must come before all the rest.
  bool suit_device() const { return sorts_on_device(device_, *sets_.front()); }
  void sort_on_host(const HostPacker::Arrange& arrange, const RunContext& context);
  void sort_on_device(const Ordering& ordering, const DevicePacker::List& list,
                      const RunContext& context);

  /// Those of a tile need not follow one another.
  const std::vector<Batch>& batches() const { return pages_.batches(); }
  const CellBox& footprint(int plane) const { return footprints_[plane]; }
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
  using Array = SampleArray;
  struct Prediction;
  struct ProductArrays {
    Array measured;
    std::shared_ptr<Prediction> prediction;
    Array computed;
    bool is_computed = false;  ///< Whether the selected values are there, and not in `measured`.
  };

  gpu::TexelRange part(const Array& array, std::size_t batch, gpu::TexelFormat format) const;
  void pack(int product, bool with_records);
  void run_selection(const ProductArrays& product, const Values& values, const Array& target);

  gpu::Device& device_;
  SpriteLayout layout_;
  WPlanes planes_;
  std::vector<const SampleSet*> sets_;
  SamplePages pages_;
  std::vector<CellBox> footprints_;
  Array records_;
  Array addresses_;
  std::unique_ptr<Packer> packer_;
  std::vector<ProductArrays> products_;
  Array taylor_weights_;  ///< Uploaded when first needed.
  double reference_hz_ = 0;
  /// Which half of `measured` the selected products are read from.
  Values::Source source_ = Values::Source::data;
  /// Whose data or ones the records hold, if they hold either.
  std::optional<std::pair<int, Values::Source>> in_records_;
};

}  // namespace uvsplat::raster
