#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/index_range.hpp"
#include "engine/ops/kernels/kernel_request.hpp"
#include "engine/samples/exclusions.hpp"
#include "engine/samples/uv_cut.hpp"
#include "engine/samples/weighting.hpp"
#include "jobs/image/clean_steps.hpp"
#include "jobs/image/planes/plane_finisher.hpp"
#include "viewer/live/mask_drawing.hpp"

namespace uvsplat::live {

struct OpenData;

/// Which of the samples in memory are imaged. Steps and channels count as the command line's do.
struct Cuts {
  IndexRange steps;
  IndexRange channels;
  UvRange uv_range;
  std::vector<int> excluded_antennas;
  Exclusions exclusions;

  bool operator==(const Cuts&) const = default;
};

/// A change to any of these needs a new plan.
struct Gridding {
  ImageGeometry geometry;
  std::string gridder;
  double epsilon = 0;
  KernelRequest kernel;
  bool force = false;

  bool operator==(const Gridding&) const = default;
};

/// All that decides the dirty image and the PSF.
struct Settings {
  std::shared_ptr<const OpenData> data;
  Gridding gridding;
  Weighting weighting;
  Cuts cuts;
  PlaneOptions planes;

  /// Whether they make several planes or terms.
  bool has_planes() const;
  bool operator==(const Settings&) const = default;
};

/// How the next step of CLEAN is to go.
struct Recipe {
  std::string deconvolver;
  CleanSettings settings;  ///< Its niter counts the components of all steps together.
  bool limit_to_thermal_noise = true;
  MaskDrawing mask;
  int components_per_step = 0;    ///< 0 for a major cycle.
  std::vector<CleanStep> script;  ///< If there is one, its steps take the place of all the above.

  bool operator==(const Recipe&) const = default;
};

enum class Colouring { amplitude, phase, weight, time, frequency, antenna, ripple };

enum class GridQuantity { amplitude, phase, weight, kernel };

struct GridRequest {
  GridQuantity quantity = GridQuantity::amplitude;
  int plane = 0;

  bool operator==(const GridRequest&) const = default;
};

/// All that is wanted at one moment. Each request replaces the one before it.
struct Request {
  Settings settings;
  /// More changes are on their way, so pictures come before exactness, and CLEAN waits.
  bool moving = false;

  std::optional<Beam> beam;  ///< None to fit one to the PSF.
  bool circular_beam = false;
  Recipe recipe;
  bool cleaning = false;  ///< Step until CLEAN stops, and again whenever the image changes.
  /// Counts of button presses, so that none is lost when one request replaces another.
  int steps_asked = 0;
  int resets_asked = 0;

  PlaneId plane{.channel = mfs_channel};  ///< The one to show, or else the nearest to it.
  Colouring colouring = Colouring::amplitude;
  std::optional<GridRequest> grid;
  std::optional<Bounds> ripple;  ///< A box on the residual, as offsets east and north in radians.

  BeamRule beam_rule() const { return {beam, circular_beam}; }
  bool operator==(const Request&) const = default;
};

}  // namespace uvsplat::live
