#include "engine/formats/uvfits/baseline_geometry.hpp"

#include <algorithm>
#include <cmath>

namespace uvsplat {

BaselineGeometry::BaselineGeometry(const GroupLayout& layout, const Subarrays& subarrays)
    : subarrays_(subarrays),
      header_hz_(layout.frequency.reference_value),
      named_ncp_(layout.ncp_baselines),
      plain_(!named_ncp_ && std::ranges::all_of(subarrays.all(),
                                                [&](const Subarray& one) {
                                                  return one.reference_hz == header_hz_;
                                                })),
      stretch_(subarrays.all().size()) {}

void BaselineGeometry::observe(const GroupLabels& labels, const Uvw& stored_m, double dec_rad) {
  const auto [u, v, w] = stored_m;
  if (!std::isfinite(u + v + w + dec_rad) || (u == 0 && v == 0)) return;
  if (named_ncp_) {
    const AxialParts now{w, v * std::cos(dec_rad) + w * std::sin(dec_rad)};
    const std::array key{labels.source, labels.subarray, labels.antenna1, labels.antenna2};
    const AxialParts& first = first_axial_m_.try_emplace(key, now).first->second;
    for (int i = 0; i < 2; ++i) axial_change_m_.at(i) += std::abs(now.at(i) - first.at(i));
  }

  const int index = subarrays_.index_of(labels.subarray);
  const std::map<int, SubarrayAntenna>& antennas = subarrays_.all()[index].antennas;
  if (!antennas.contains(labels.antenna1) || !antennas.contains(labels.antenna2)) return;
  const std::array<double, 3>& a = antennas.at(labels.antenna1).position_m;
  const std::array<double, 3>& b = antennas.at(labels.antenna2).position_m;
  const double length_m = std::hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]);
  // The greatest, since some writers leave w at zero.
  if (length_m > 0) stretch_[index] = std::max(stretch_[index], std::hypot(u, v, w) / length_m);
}

Uvw BaselineGeometry::true_baseline_m(const GroupLabels& labels, Uvw stored_m,
                                      double dec_rad) const {
  const int index = subarrays_.index_of(labels.subarray);
  const double ratio = subarrays_.all()[index].reference_hz / header_hz_;
  if (stretch_[index] > 0 && std::abs(stretch_[index] - ratio) < std::abs(1 - ratio) / 4)
    stored_m = {stored_m.u / ratio, stored_m.v / ratio, stored_m.w / ratio};

  // Precession since the epoch of the coordinates leaves some change.
  const bool towards_source = axial_change_m_[1] < axial_change_m_[0] / 20;
  if (!named_ncp_ || towards_source) return stored_m;
  const double sine = std::sin(dec_rad);
  const double cosine = std::cos(dec_rad);
  return {stored_m.u, stored_m.v * sine + stored_m.w * cosine,
          stored_m.w * sine - stored_m.v * cosine};
}

}  // namespace uvsplat
