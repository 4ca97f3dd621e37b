#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include <casacore/tables/Tables/Table.h>

#include "engine/sky/telescopes/beamformer.hpp"

namespace uvsplat {

struct BeamformerRequest {
  std::string telescope;
  std::string data_column;
  int field_row = 0;
  double first_s = 0;
  double last_s = 0;
};

/// Null unless the telescope is LOFAR or the MWA. What is amiss becomes its `problem`.
std::shared_ptr<Beamformer> read_beamformer(const std::filesystem::path& path,
                                            const casacore::Table& main,
                                            const BeamformerRequest& request);

}  // namespace uvsplat
