#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/observation.hpp"

namespace uvsplat {

struct FieldSummary {
  int number = 0;  ///< What Selection::field takes.
  std::string name;
  std::optional<SkyDirection> direction;  ///< Nothing when its frame cannot be imaged.
  std::uint64_t rows = 0;
  std::string body;  ///< What the phase centre follows, if it moves.
};

struct WindowSummary {
  int number = 0;  ///< What Selection::windows takes.
  int channels = 0;
  double lowest_frequency_hz = 0;  ///< Of the channels' centres.
  double highest_frequency_hz = 0;
  double bandwidth_hz = 0;                ///< The sum of the channels' widths.
  std::vector<std::string> correlations;  ///< Such as "RR" and "LL", in the file's order.
};

/// Only fields and windows that have rows are listed. All text is printable ASCII.
struct DatasetSummary {
  std::string format;  ///< Such as "Measurement Set" or "UVFITS".
  std::string telescope;
  std::uint64_t rows = 0;
  std::vector<std::string> antenna_names;  ///< By number. Unused numbers have none.
  double start_time_s = 0;                 ///< Modified Julian Date in seconds, UTC.
  double end_time_s = 0;
  int time_steps = 0;  ///< Distinct times.
  std::vector<FieldSummary> fields;
  std::vector<WindowSummary> windows;
  std::vector<std::string> data_columns;  ///< Empty for UVFITS.
  std::string unapplied_calibration;      ///< As in Dataset.
};

/// Reads a data set's metadata, and none of its samples. Throws InputError.
DatasetSummary describe_dataset(const std::filesystem::path& path);

}  // namespace uvsplat
