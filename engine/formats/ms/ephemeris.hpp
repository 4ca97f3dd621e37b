#pragma once

#include <string>

#include <casacore/tables/Tables/Table.h>

#include "engine/formats/datasets/casa_frames.hpp"
#include "engine/spectral/doppler.hpp"

namespace uvsplat {

struct Ephemeris {
  std::string body;
  Track track;          ///< In the ephemeris's own frame; empty if it cannot be used.
  std::string problem;  ///< As in Field: why not, or else what to say of a time that it lacks.
  bool missing = false;
  Recession recession;
};

/// The table EPHEM<id>_*.tab within FIELD, interpolated as casacore does: on a straight line in
/// space. The result holds no file open.
Ephemeris read_ephemeris(const casacore::Table& fields, int id);

}  // namespace uvsplat
