#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "engine/formats/datasets/open_source.hpp"
#include "engine/spectral/spectral_plan.hpp"

namespace uvsplat {

/// What the rest of a run asks of its channels.
struct CubeNeeds {
  int channels = 1;         ///< As --channels-out has it; 0 for all that the data have.
  bool velocities = false;  ///< It needs a rest frequency.
  bool fixed_frame =
      false;  ///< It is compared with other data, so it must not move with the Earth.
};

struct SpectralChoice {
  std::shared_ptr<const SpectralPlan> plan;  ///< Null where the channels stay as they are.
  int channels = 1;
  LineOptions lines;  ///< With any width that was taken from the data.
};

/// Chooses the frame and the channels for a source that was opened without a plan, and reads no
/// sample. Throws InputError or UsageError, with the values that would work.
SpectralChoice choose_spectral_plan(const BlockSource& source, const LineOptions& lines,
                                    CubeNeeds needs, const RunContext& context);

}  // namespace uvsplat
