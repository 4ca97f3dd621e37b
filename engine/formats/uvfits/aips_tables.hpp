#pragma once

#include <string>
#include <vector>

#include "engine/formats/datasets/dataset.hpp"
#include "engine/formats/uvfits/group_layout.hpp"

namespace uvsplat {

/// A row of the FQ table, or of FITS-IDI's FREQUENCY, with a value for each IF.
struct Tuning {
  int id = 1;
  std::vector<double> offset_hz;
  std::vector<double> step_hz;
};

/// A row of the SU table, or of FITS-IDI's SOURCE.
struct Source {
  int id = 1;
  Field field;
  std::vector<double> offset_hz;  ///< For each IF.
  double dec_rad = 0;             ///< In the frame of the baselines.
};

// Both give at least one entry, made from the header where the file needs no table.
std::vector<Tuning> read_tunings(FitsReader& file, const GroupLayout& layout);
std::vector<Source> read_sources(FitsReader& file, const GroupLayout& layout);

}  // namespace uvsplat
