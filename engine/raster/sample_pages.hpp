#pragma once

#include <vector>

#include "engine/gpu/commands.hpp"
#include "engine/raster/batches.hpp"

namespace uvsplat::raster {

/// Polarisation products with the same rows and channels.
using ProductSets = std::span<const SampleSet* const>;

/// Something for each sorted sample, in a buffer for each page; or none, while it is not needed.
using SampleArray = std::vector<gpu::Buffer>;

/// Where the batches lie in a SampleArray. A page's batches share a buffer, since devices limit
/// both the size and the number of allocations.
class SamplePages {
 public:
  explicit SamplePages(gpu::Device& device) : device_(device) {}

  /// The most samples in a batch, which is bound as texels.
  int batch_limit(std::size_t products) const;
  void add_page(std::span<Batch> batches);

  std::size_t size() const { return pages_.size(); }
  const std::vector<Batch>& batches() const { return batches_; }
  IndexRange batches_in(std::size_t page) const { return pages_[page].batches; }
  /// Where a batch begins in its page.
  std::size_t first_sample(std::size_t batch) const { return offsets_[batch].sample; }

  /// Gives an array the pages that it lacks.
  void complete(SampleArray& array, std::size_t sample_bytes) const;
  SampleArray make_array(std::size_t sample_bytes) const;
  gpu::BufferRange part(const SampleArray& array, std::size_t batch) const;

 private:
  struct Page {
    IndexRange batches;
    std::size_t samples = 0;
  };
  struct Offset {
    std::size_t page, sample;
  };

  gpu::Device& device_;
  std::vector<Batch> batches_;
  std::vector<Offset> offsets_;
  std::vector<Page> pages_;
};

/// Remembers where each sorted sample came from, and so moves numbers between the two orders.
class Packer {
 public:
  virtual ~Packer() = default;

  /// Writes a product's Measured, and its Records too unless those are null.
  virtual void pack(const SampleSet& samples, SampleArray& measured, SampleArray* records) = 0;
  virtual void pack_taylor_weights(double reference_hz, SampleArray& weights) = 0;
  /// Lays a prediction out as each chunk's values. `result` holds zeros.
  virtual void unpack(const SampleSet& samples, const SampleArray& prediction,
                      ChunkValues& result) const = 0;
};

}  // namespace uvsplat::raster
