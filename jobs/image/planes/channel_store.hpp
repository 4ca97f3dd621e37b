#pragma once

#include <functional>
#include <map>
#include <memory>

#include "engine/samples/scratch_file.hpp"
#include "jobs/image/planes/plane_layout.hpp"

namespace uvsplat {

/// The samples of a long cube in a scratch file, sorted so that each batch of its channels can be
/// read by itself. A row's labels are stored once for all its channels.
class ChannelStore {
 public:
  /// A batch has `batch_channels` of the layout's channels, and the first starts at `first`. The
  /// layout must outlive it. Throws ResourceError if so many bytes have no room in the folder.
  ChannelStore(const std::filesystem::path& folder, double bytes, const PlaneLayout& layout,
               int first, int batch_channels);

  void append(const ProductChunks& chunks);
  /// Of the batch that has this channel. Chunks with the same channels are joined.
  void replay(int channel, const std::function<void(ProductChunks)>& take) const;

 private:
  /// The channels of a chunk that lie in one batch.
  struct Columns {
    std::vector<std::size_t> places;
    std::vector<double> frequency_hz;
    std::size_t before = 0;  ///< How many the earlier batches have.
  };
  using Band = std::map<int, Columns>;  ///< By batch.
  struct Record {
    std::size_t rows = 0;
    std::uint64_t offset = 0;
  };
  /// The records of one input and pointing that have the same channels.
  struct Stream {
    const Band* band = nullptr;
    std::size_t input = 0;
    std::size_t pointing = 0;
    std::vector<bool> are_means;  ///< For each product.
    ChunkExtras extras;
    std::vector<Record> records;
  };

  const Band& band_of(const std::vector<double>& frequency_hz);
  ProductChunks read(const Stream& stream, const Columns& columns,
                     std::span<const Record> records) const;

  ScratchFile file_;
  const PlaneLayout& layout_;
  int first_;
  int batch_channels_;
  std::map<std::vector<double>, Band> bands_;
  std::vector<Stream> streams_;
};

}  // namespace uvsplat
