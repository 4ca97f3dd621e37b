#pragma once

#include <compare>
#include <optional>
#include <string>
#include <vector>

#include "engine/clean/psf_grid.hpp"
#include "engine/samples/visibility_source.hpp"
#include "jobs/image/planes/gridded_band.hpp"

namespace uvsplat {

/// How the samples are divided among images, and which of those are cleaned together. Names and
/// meanings are WSClean's, but for `nterms`, which is CASA's.
struct PlaneOptions {
  int channels_out = 1;
  int intervals_out = 1;
  bool join_channels = false;
  bool join_polarizations = false;
  int spectral_terms = 0;  ///< Of the polynomial that joined channels are held to; 0 for none.
  int nterms = 1;
  /// Whether an interval's channels share one density of weights. By default they do if joined.
  std::optional<bool> mf_weighting;
  /// Label an image with the middle and the width of its selected channels, whatever was gridded.
  bool nominal_frequencies = false;
  int deconvolution_channels = 0;  ///< Joined channels are cleaned as so many averages; 0 for none.
  bool squared_channel_joining = false;
  std::vector<Product> linked_products;  ///< Components are found in these, and taken from all.
  PsfGrid psf_grid;

  bool joins_products() const { return join_polarizations || !linked_products.empty(); }
  bool shares_density() const { return mf_weighting.value_or(join_channels); }
  bool operator==(const PlaneOptions&) const = default;
};

inline constexpr int max_taylor_terms = 5;
inline constexpr int max_parts_out = 100000;

/// Throws a UsageError that names the options which are out of range, or at odds.
void validate(const PlaneOptions& options, std::size_t products);
/// Throws InputError if so many channels cannot tell so many Taylor terms apart.
void check_terms(int terms, std::size_t channels);

/// The weighted mean of an interval's channels has this number.
inline constexpr int mfs_channel = -1;

struct PlaneId {
  int interval = 0;
  int channel = 0;
  std::size_t product = 0;  ///< Its place among the selected ones.
  int term = 0;
  std::optional<int> cell;  ///< Of a local PSF.

  auto operator<=>(const PlaneId&) const = default;
};

/// Cuts the selected time steps and channels into parts of nearly equal count. A slice is one
/// channel of one interval, and slices are numbered by interval and then by channel.
class PlaneLayout {
 public:
  /// Throws InputError if there are fewer steps or channels than parts.
  PlaneLayout(const PlaneOptions& options, Numbering numbering, Observation observation);

  int slices() const { return static_cast<int>(intervals_.size() * bands_.size()); }
  int interval_of(int slice) const { return slice / static_cast<int>(bands_.size()); }
  int channel_of(int slice) const { return slice % static_cast<int>(bands_.size()); }
  /// As --interval and --channel-range count.
  IndexRange steps_of(int interval) const { return intervals_.at(interval); }
  IndexRange channels_of(int channel) const { return bands_.at(channel); }
  /// Of the selected channels in one part, or in all for mfs_channel.
  ChannelEdges edges_of(int channel) const;
  /// For each part in turn.
  std::vector<ChannelEdges> bands() const;
  /// Of all the parts together.
  const Observation& observation() const { return observation_; }
  /// The part that a chunk's frequency lies in.
  int channel_at(double hz) const;
  /// With the start of this part, and the frequency and the width of what was gridded in it. A
  /// blank part has those of its selected channels.
  Observation observation_of(int interval, int channel, const GriddedBand& gridded) const;
  /// How many channels these frequencies fall in.
  std::size_t count_channels(const std::map<double, double>& weight_at_hz) const;

  struct Piece {
    int slice = 0;
    ProductChunks chunks;
  };
  /// The parts of some chunks that lie in the `wanted` slices.
  std::vector<Piece> split(ProductChunks chunks, IndexRange wanted) const;

 private:
  Numbering numbering_;
  Observation observation_;
  bool nominal_frequencies_;
  std::vector<IndexRange> intervals_;
  std::vector<IndexRange> bands_;
  std::vector<double> starts_s_;
};

}  // namespace uvsplat
