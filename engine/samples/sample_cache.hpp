#pragma once

#include <memory>
#include <set>

#include "engine/samples/samples.hpp"
#include "engine/samples/scratch_file.hpp"

namespace uvsplat {

/// Chunks of several products, kept in a scratch file as they lie in memory, with each row's labels
/// once. A part is a run of them.
class SampleCache {
 public:
  struct Part {
    std::size_t first = 0;
    std::size_t end = 0;
  };

  /// Several caches may share the file.
  SampleCache(std::shared_ptr<ScratchFile> file, std::size_t products)
      : file_(std::move(file)), products_(products) {}

  const std::shared_ptr<ScratchFile>& file() const { return file_; }
  /// What all its samples take in memory.
  double bytes() const { return bytes_; }
  /// Those of each different list of channels in turn.
  std::vector<double> frequencies_hz() const;

  /// Takes a set for each product, with the same rows and channels.
  void append(const std::vector<SampleSet>& products);
  /// As few parts as hold no more than this each, of about one size; but at least a chunk each.
  std::vector<Part> parts(double max_bytes) const;
  /// Reuses the memory of `products`.
  void load(Part part, std::vector<SampleSet>& products) const;
  /// Keeps the changed values and weights of a part.
  void store(Part part, const std::vector<SampleSet>& products);

 private:
  struct Entry {
    const std::vector<double>* frequency_hz = nullptr;  ///< One of `bands_`.
    std::size_t input = 0;
    std::size_t pointing = 0;
    std::size_t rows = 0;
    ChunkExtras extras;
    std::uint64_t offset = 0;
    double bytes = 0;  ///< In memory.
  };

  std::shared_ptr<ScratchFile> file_;
  std::size_t products_;
  std::set<std::vector<double>> bands_;
  std::vector<Entry> entries_;
  double bytes_ = 0;
};

}  // namespace uvsplat
