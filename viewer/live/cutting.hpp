#pragma once

#include "jobs/image/planes/slices.hpp"
#include "viewer/live/open_data.hpp"

namespace uvsplat::live {

/// Drops the samples outside the cuts' steps and channels, and returns their number.
std::uint64_t clear_outside(const Cuts& cuts, const std::vector<int>& steps,
                            const std::vector<int>& channels, SampleChunk& chunk);

/// Makes the other cuts, and measures what is left. Throws NoSamples.
void drop_cut(const Cuts& cuts, LoadedData& data);

struct CutSlices {
  DataSummary summary;
  std::vector<Slice> slices;
};

/// Every product's samples, as `uvsplat image` would read and weight them.
CutSlices cut_into_slices(const Settings& settings, const PlaneLayout& layout,
                          const RunContext& context);

}  // namespace uvsplat::live
