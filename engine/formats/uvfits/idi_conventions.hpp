#pragma once

#include <string>

#include "engine/formats/uvfits/aips_tables.hpp"
#include "engine/formats/uvfits/group_decoder.hpp"
#include "engine/formats/uvfits/subarrays.hpp"

namespace uvsplat {

/// Turns FITS-IDI's values, weights and times into those of UVFITS, as casacore's converter does.
class IdiConventions {
 public:
  /// `layout` must outlive it.
  IdiConventions(FitsReader& file, const GroupLayout& layout);

  double utc_s(double stored_s) const;
  /// For a decoded row of `block`.
  void convert(const std::byte* group, const GroupLabels& labels, const Subarray& subarray,
               const Tuning& tuning, IndexRange channels, std::size_t row, VisBlock& block) const;
  /// The calibration tables that the file has, such as "BANDPASS, GAIN_CURVE"; often empty.
  const std::string& ignored_tables() const { return ignored_tables_; }

 private:
  const GroupLayout& layout_;
  bool atomic_time_ = false;
  bool weighted_values_ = false;  ///< Each has been multiplied by its weight.
  bool summed_values_ = false;    ///< Over the integration, not averaged.
  bool from_difx_ = false;
  bool van_vleck_applied_ = false;
  double value_scale_ = 1;
  std::string ignored_tables_;
};

}  // namespace uvsplat
