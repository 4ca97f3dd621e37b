#pragma once

#include <array>
#include <map>
#include <vector>

#include "engine/formats/uvfits/group_decoder.hpp"
#include "engine/formats/uvfits/subarrays.hpp"

namespace uvsplat {

/// Turns UU, VV and WW into true baselines with w towards the source. Writers disagree about what
/// they hold in two cases, which the baselines themselves decide:
///
/// - NCP means that w points to the pole, but AIPS also gives that name to the ordinary baselines
///   of east-west arrays. A baseline's part along the Earth's axis does not change with time.
/// - AIPS divides the wavelengths of every subarray by the header's frequency, not by its own. True
///   baselines are as long as the antenna table says.
class BaselineGeometry {
 public:
  /// `subarrays` must outlive it.
  BaselineGeometry(const GroupLayout& layout, const Subarrays& subarrays);

  /// Whether the stored baselines are the true ones. If not, observe every row first.
  bool is_plain() const { return plain_; }
  void observe(const GroupLabels& labels, const Uvw& stored_m, double dec_rad);
  Uvw true_baseline_m(const GroupLabels& labels, Uvw stored_m, double dec_rad) const;

 private:
  /// The part along the Earth's axis, if w points to the pole and if it points to the source.
  using AxialParts = std::array<double, 2>;

  const Subarrays& subarrays_;
  double header_hz_;
  bool named_ncp_;
  bool plain_;
  std::map<std::array<int, 4>, AxialParts> first_axial_m_;  ///< By source, subarray and baseline.
  AxialParts axial_change_m_{};
  /// For each subarray, the greatest length of a stored baseline over that between its antennas.
  std::vector<double> stretch_;
};

}  // namespace uvsplat
