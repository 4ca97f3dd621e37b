#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "tests/unit/io/recording.hpp"

namespace uvsplat::test {

inline constexpr double uvfits_reference_hz = 5e9;
inline constexpr double uvfits_header_step_hz = 1e6;

struct FqRow {
  std::vector<double> offset_hz{0, 1e8};
  std::vector<double> step_hz{2e6, -3e6};
};

struct SuRow {
  int id = 1;
  std::string name;
  double ra_deg = 0;
  double dec_deg = 0;
  std::vector<double> offset_hz{0, 0};
  double epoch = 2000;
};

/// Rows' `setup` is their FQ row, and their `field` is their SU row. The FREQ axis has CRPIX = 2.
struct UvfitsStyle {
  int bitpix = -32;
  /// An empty name is an IF axis without keywords.
  std::vector<std::string> axes{"COMPLEX", "STOKES", "FREQ", "IF", "RA", "DEC"};
  int complex_length = 3;
  int channels = 3;
  int first_stokes = -1;
  int stokes_step = -1;
  std::vector<std::string> correlations{"RR", "LL", "RL", "LR"};
  /// Of two with one name, the first holds the coarse part and the second the rest.
  std::vector<std::string> parameters{"UU", "VV", "WW", "BASELINE", "DATE", "DATE"};
  std::vector<FqRow> tunings{{}};
  bool fq_table = true;
  std::vector<SuRow> sources;
  double ra_deg = 150;
  double dec_deg = -30;
  std::vector<std::string> cards{"EPOCH   = 2000.0"};  ///< Written as they are.
};

/// Random rows for each of the style's tunings.
Recording record_uvfits(const UvfitsStyle& style, int times = 3, int antennas = 4);

std::filesystem::path write_uvfits(const std::filesystem::path& path, const Recording& recording,
                                   const UvfitsStyle& style = {});

/// Writes the file beside the original, with ".gz" added.
std::filesystem::path gzip_file(const std::filesystem::path& path);

}  // namespace uvsplat::test
