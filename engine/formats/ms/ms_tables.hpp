#pragma once

#include <array>
#include <complex>
#include <functional>
#include <optional>
#include <string>
#include <vector>

// The headers of casacore 3.5 do not compile as C++20, so this boundary keeps to C++17.

namespace uvsplat {

/// One field and one spectral window.
struct MsLayout {
  std::string origin;
  std::string telescope;
  std::vector<std::string> antenna_names;
  std::vector<std::array<double, 3>> antenna_positions_m;
  std::vector<double> antenna_diameters_m;
  std::string field;
  double ra_rad = 0;
  double dec_rad = 0;
  std::vector<double> frequency_hz;
  double channel_width_hz = 0;
  double middle_time_s = 0;
  double duration_s = 0;
  double interval_s = 0;
  bool circular_feeds = false;
  int correlations = 2;  ///< Such as XX; or XX and YY; or XX, XY, YX and YY.
};

struct MsRows {
  std::vector<std::array<double, 3>> uvw_m;
  std::vector<double> time_s;
  std::vector<int> antenna1;
  std::vector<int> antenna2;
  std::vector<bool> flagged;
  std::complex<float>* values = nullptr;  ///< Borrowed until the next rows are asked for.
  float* weights = nullptr;               ///< Likewise. A weight of zero flags its value.
};

/// Creates a Measurement Set of all the rows supplied. Gives casacore's message if that fails.
std::optional<std::string> write_ms_tables(const std::string& path, const MsLayout& layout,
                                           const std::function<std::optional<MsRows>()>& next_rows);

}  // namespace uvsplat
