#pragma once

#include <map>
#include <utility>

#include "jobs/search/integration.hpp"
#include "jobs/search/search_band.hpp"

namespace uvsplat::search {

/// Turns chunks, which may each hold one spectral window of several times, into whole integrations.
/// It holds a few chunks' worth, however long the stream is.
class Assembler {
 public:
  /// A gap in time yields empty integrations, but no more than `longest_gap`.
  Assembler(const SearchBand& band, int longest_gap);

  /// Throws InputError for samples of a time that has been handed on.
  void add(const SampleChunk& chunk);
  /// No more chunks will come, so every integration is as whole as it will be.
  void close() { closed_ = true; }
  /// Puts the next integration in the ring, unless more of it may come.
  bool hand_on(Ring& ring);

 private:
  Integration& integration_at(double time_s);
  std::size_t place_of(const Baseline& baseline);

  const SearchBand& band_;
  int longest_gap_;
  std::map<double, Integration> waiting_;  ///< By time.
  std::vector<double> latest_s_;           ///< For each channel.
  std::map<std::pair<int, int>, std::size_t> places_;
  std::vector<Baseline> baselines_;
  std::size_t fewest_channels_;  ///< In a chunk.
  std::optional<double> handed_s_;
  int gap_ = 0;
  bool closed_ = false;
  Integration spare_;
};

}  // namespace uvsplat::search
