#pragma once

#include <filesystem>
#include <memory>

#include "engine/calibration/gain_solutions.hpp"
#include "engine/samples/visibility_source.hpp"

namespace uvsplat {

/// The solutions for one direction, from the solset and the soltabs of these `names`; without any,
/// from all of the only solset. Throws InputError for a table that cannot be applied, and for two
/// of one kind unless they are named.
GainSolutions read_h5parm(const std::filesystem::path& path, const std::vector<std::string>& names);

struct DirectedSolutions {
  std::string name;
  SkyDirection direction;  ///< In J2000.
  std::shared_ptr<const GainSolutions> solutions;
};

/// The same for each row of the solset's source table. These may be full Jones matrices.
std::vector<DirectedSolutions> read_h5parm_directions(const std::filesystem::path& path,
                                                      const std::vector<std::string>& names);

/// Those that a selection asks for; null for none.
std::shared_ptr<const GainSolutions> load_gains(const GainSelection& selection);

/// What a file says beside its solutions.
struct H5parmLabels {
  std::vector<Station> antennas;
  SkyDirection direction;
  bool circular_feeds = false;
};

/// The solset sol000. Every table has times, frequencies and two hands.
void write_h5parm(const std::filesystem::path& path, const GainSolutions& solutions,
                  const H5parmLabels& labels);

}  // namespace uvsplat
