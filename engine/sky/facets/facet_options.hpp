#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace uvsplat {

/// Which Stokes parameters a facet's gains and beams may turn into each other.
enum class FacetLeakage { all, parallel_hands, none };

/// Parts of the image that each see the sky through their own gains.
struct FacetOptions {
  std::filesystem::path regions;      ///< DS9 polygons; empty for no facets.
  std::vector<std::string> selected;  ///< Their labels; none for all.
  /// H5parm files: one for all the inputs, or one for each.
  std::vector<std::filesystem::path> solutions;
  std::vector<std::string> soltabs;  ///< None for all.
  bool counts_directions = true;     ///< The solutions must have one direction for each facet.
  bool beam = false;
  bool scalar_beam = false;
  bool smearing = false;
  FacetLeakage leakage = FacetLeakage::all;
  int feather_pixels = 0;  ///< On each side of an edge.

  bool any() const { return !regions.empty(); }
  bool has_gains() const { return beam || !solutions.empty(); }
  bool operator==(const FacetOptions&) const = default;
};

}  // namespace uvsplat
