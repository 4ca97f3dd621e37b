#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tests/unit/io/recording.hpp"

namespace uvsplat::test {

enum class MsStorage { standard, tiled, dysco };

struct MsField {
  std::string name = "Target";
  double ra_rad = -1;
  double dec_rad = 0.5;
  std::string frame = "J2000";
};

/// A Measurement Set with only what imaging reads. Setup i of n is window n − 1 − i, so that ids
/// have to be followed. Channels are 1 MHz wide.
struct MsStyle {
  MsStorage storage = MsStorage::standard;
  /// The first holds the values, and any others their negatives.
  std::vector<std::string> data_columns{"DATA"};
  /// Which rows have a WEIGHT_SPECTRUM; unset, there is no such column. WEIGHT is the first
  /// channel's.
  std::function<bool(const RecordedRow&)> has_spectrum = [](const RecordedRow&) { return true; };
  std::vector<MsField> fields{{}};
  /// With a column of codes for the frames, not the first field's for all.
  bool frame_by_row = false;
  int antennas = 30;
};

std::filesystem::path write_ms(const std::filesystem::path& path, const Recording& recording,
                               const MsStyle& style = {});

}  // namespace uvsplat::test
