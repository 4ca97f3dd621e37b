#pragma once

#include <complex>
#include <map>
#include <optional>
#include <vector>

#include <casacore/tables/Tables/Table.h>

namespace uvsplat {

/// The FEED table's BEAM_OFFSET: how far each feed looks from its dish's axis. It is the mean over
/// antennas, windows and receptors, in which a squint cancels.
class BeamOffsets {
 public:
  BeamOffsets() = default;
  explicit BeamOffsets(const casacore::Table& feeds);

  /// Whether every offset is zero.
  bool empty() const { return feeds_.empty(); }
  /// As east + i · north at a parallactic angle of zero. Nothing for a feed that has no row.
  std::optional<std::complex<double>> at(int feed, double time_s) const;

 private:
  struct Period {
    double middle_s = 0;
    double length_s = 0;
    std::complex<double> offset_rad;
  };

  std::map<int, std::vector<Period>> feeds_;
};

}  // namespace uvsplat
