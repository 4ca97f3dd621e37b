#pragma once

#include <string>
#include <vector>

#include "engine/formats/fits/fits_file.hpp"

namespace uvsplat {

struct CalibrationTable {
  std::string name;  ///< Such as "CL 2".
  int hdu = 0;
};

/// The SN, CL and BP tables that would change the data, and are not marked as applied.
std::vector<CalibrationTable> find_unapplied_calibration(FitsReader& file);

}  // namespace uvsplat
