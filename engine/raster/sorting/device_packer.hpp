#pragma once

#include "engine/raster/sample_pages.hpp"
#include "engine/raster/sorting/raw_page.hpp"
#include "engine/raster/sorting/sorted_page.hpp"

namespace uvsplat::raster {

/// Whether DevicePacker serves. The strict profile stands for a GPU.
bool sorts_on_device(const gpu::Device& device, const SampleSet& samples);
/// The device memory that it takes beyond HostPacker's.
double sorting_bytes(const gpu::DeviceInfo& device, const ImagingPlan& plan);

/// Copies the samples to the device as they are, a page at a time, and has it do all that there is
/// to do for each sample. The host's own work is for each row, and for each Piece.
class DevicePacker final : public Packer {
 public:
  /// Makes a gridder's lists for a page, while its items are there. It may give the batches groups.
  using List = std::function<void(SortedPage&)>;
  /// The arrays that sort() gives their pages and fills. The records are the first product's.
  struct Arrays {
    SampleArray& records;
    SampleArray& addresses;
    std::vector<SampleArray*> measured;
  };

  DevicePacker(gpu::Device& device, ProductSets products, const SpriteLayout& layout,
               double n_centre, SamplePages& pages);

  void sort(const Ordering& ordering, const List& list, const Arrays& arrays,
            const RunContext& context);

  void pack(const SampleSet& samples, SampleArray& measured, SampleArray* records) override;
  void pack_taylor_weights(double reference_hz, SampleArray& weights) override;
  void unpack(const SampleSet& samples, const SampleArray& prediction,
              ChunkValues& result) const override;

 private:
  void keep(const SortedPage& sorted, SampleArray& addresses);
  void pack_page(std::size_t page, const gpu::Buffer& table, const gpu::Buffer& raw,
                 glsl::PackParameters scale, const SampleArray& measured,
                 const SampleArray* records) const;
  /// Runs a shader that includes batch.glsl on each of a page's batches.
  void run_on_batches(std::size_t page, std::string_view shader, const gpu::Buffer& table,
                      const std::function<gpu::Bindings(std::size_t)>& more,
                      glsl::PackParameters parameters = {}) const;
  gpu::Buffer table_of(std::size_t page, double reference_hz = 0) const;

  gpu::Device& device_;
  std::vector<const SampleSet*> products_;
  SpriteLayout layout_;
  double n_centre_;
  SamplePages& pages_;
  std::vector<RawPage> raw_pages_;  ///< One for each page; none for rows that are all dropped.
  SampleArray sources_;             ///< Each sorted sample's number in its raw page.
};

}  // namespace uvsplat::raster
