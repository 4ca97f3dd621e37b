#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/core/team.hpp"
#include "engine/samples/sample_cache.hpp"
#include "jobs/image/loaded_data.hpp"
#include "jobs/image/planes/plane_layout.hpp"

namespace uvsplat {

/// Of one product's weighted samples, in all parts and on all ranks.
struct ProductSummary {
  std::map<double, double> weight_at_hz;
  double weight = 0;
  SampleExtent extent;
  /// Whether its weights are so near those of the first product that has any that one PSF serves.
  bool shares_psf = false;
};

/// The samples of one output channel in one interval.
struct Slice {
  int interval = 0;
  int channel = 0;
  std::vector<SampleSet> products;  ///< With the same rows and channels; empty with a cache.
  /// The last set is then Selection::hand_difference, which keeps the data's weights.
  bool keeps_hands = false;
  std::vector<ProductSummary> summaries;  ///< Once it is weighted.
  std::shared_ptr<SampleCache> cache;
  double part_bytes = 0;  ///< How much of the cache to load at a time.
  /// For each product, once it is weighted. Compression, which loses the frequencies, leaves it.
  std::vector<GriddedBand> gridded;

  std::size_t imaged_sets() const { return products.size() - (keeps_hands ? 1 : 0); }
  /// Calls visit(a set for each product) for all the samples: at once, or a part of the cache at a
  /// time.
  void for_each_part(const std::function<void(const std::vector<SampleSet>&)>& visit,
                     const RunContext& context) const;
  /// The same for a visit that may change them. Without `keeps`, a cache stays as it was.
  void work_on_parts(const SetVisitor& visit, const RunContext& context, bool keeps);
  /// What its samples take in memory, or would.
  double bytes() const;
  bool has_weight() const;
  void move_to_cache(std::shared_ptr<ScratchFile> file, double bytes_at_a_time);
  void move_to_memory();
};

/// Deals chunks to some of a layout's slices.
class SliceCollector {
 public:
  SliceCollector(const PlaneLayout& layout, IndexRange wanted, const Selection& selection);

  /// From now on the slices keep their samples in this file.
  void use_cache(const std::shared_ptr<ScratchFile>& file, double part_bytes);
  void add(ProductChunks chunks);
  std::vector<Slice> finish() { return std::move(slices_); }

 private:
  const PlaneLayout& layout_;
  IndexRange wanted_;
  std::vector<Slice> slices_;
};

/// Turns the data's weights into imaging weights, and summarises the slices. As in WSClean, all
/// products go by the density of the first. Slices that share a density must all be given. The
/// other members of `team` hold the rest of their rows.
void weight_slices(const Weighting& weighting, const ImageGeometry& geometry,
                   const PlaneOptions& options, std::span<Slice> slices,
                   const RunContext& context = {}, Team& team = alone());
/// Of one product's weighted samples.
GriddedBand gridded_band(const SampleSet& samples);
void summarise(Slice& slice, const RunContext& context, Team& team);

}  // namespace uvsplat
