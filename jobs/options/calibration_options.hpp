#pragma once

#include <filesystem>
#include <optional>

#include "engine/calibration/schedule.hpp"
#include "engine/samples/cuts.hpp"
#include "jobs/options/flag.hpp"

namespace uvsplat {

/// How gains are solved for, and what becomes of the calibrated data.
struct CalibrationOptions {
  bool automatic = false;
  std::vector<Solve> schedule;  ///< Unless it is automatic. Their combinations are not read.
  std::optional<Combination> combined;  ///< By default nothing, or what `automatic` finds best.
  UvRange uv_range;
  std::string reference;  ///< An antenna's name or number; empty to choose one.
  double min_snr = 3;
  std::filesystem::path calibrated;  ///< A copy of the data to write.
  bool overwrite = false;
  /// An antenna whose samples are all left out gets a gain of one, so that they can come back.
  bool keeps_excluded = false;

  bool solves() const { return automatic || !schedule.empty(); }
  bool operator==(const CalibrationOptions&) const = default;
};

/// The options must outlive them.
FlagGroup calibration_flags(CalibrationOptions& options);
/// Throws a UsageError that names the option. `has_gains` is for a file of them.
void validate(const CalibrationOptions& options, bool has_gains);

}  // namespace uvsplat
