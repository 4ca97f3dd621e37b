#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "jobs/predict/model_planes.hpp"

namespace uvsplat {

/// Which of the Stokes parameters that a model lacks stay as they are. The others become zero.
enum class KeptStokes {
  none,
  all_unless_i_is_new,
  /// Two parameters share each pair of correlations. The earlier of them in IQUV clears the later.
  as_wsclean,
};

/// What a model does to the correlations of a sample. The members are as in ModelRegion and
/// ModelCells.
struct CellRecipe {
  int correlations = 0;
  int replaced_stokes = 15;
  int kept_stokes = 0;
  std::vector<float> kept;
};

/// Throws InputError, naming `input`, if its correlations cannot tell what stays from what goes.
CellRecipe plan_cells(const std::filesystem::path& input,
                      const std::vector<std::string>& correlations, const ModelPlanes& model,
                      KeptStokes kept);

}  // namespace uvsplat
