#pragma once

#include <array>
#include <memory>
#include <optional>

#include "engine/formats/text/difmap_model.hpp"
#include "jobs/image/cleaner.hpp"
#include "jobs/image/held_models.hpp"
#include "jobs/options/imaging_options.hpp"
#include "viewer/live/mask_drawing.hpp"

namespace uvsplat::live {

struct OpenData;

/// Some open data, and how to image them.
struct Settings {
  std::shared_ptr<const OpenData> data;
  /// The size, the scale and the gridder are chosen, and what files said of the exclusions is
  /// drawn.
  ImagingOptions options;

  // Those of the data that the options select.
  IndexRange steps() const;
  IndexRange channels() const;
  void set_steps(IndexRange range);
  void set_channels(IndexRange range);

  /// As `uvsplat image` must be told them.
  ImagingOptions as_imaged() const;
  bool same_dirty_images(const Settings& other) const {
    return data == other.data && options.same_dirty_images(other.options);
  }
  /// Whether a model of the other's planes is one of these too.
  bool shares_models(const Settings& other) const;
  bool operator==(const Settings&) const = default;
};

enum class Colouring { amplitude, phase, weight, time, frequency, antenna, ripple };

enum class GridQuantity { amplitude, phase, weight, kernel };

struct GridRequest {
  GridQuantity quantity = GridQuantity::amplitude;
  int plane = 0;

  bool operator==(const GridRequest&) const = default;
};

/// What CLEAN or a fit has made so far. It never changes.
struct Model {
  HeldModels pixels;
  CleanProgress progress;
};
using SharedModel = std::shared_ptr<const Model>;

/// What is tied to one place on the sky.
struct FieldEdits {
  MaskDrawing mask;
  SharedModel start;            ///< CLEAN goes on from it; null for the dirty image.
  bool start_is_final = false;  ///< CLEAN had stopped there, with the present settings.
  std::vector<DifmapComponent> components;
  std::vector<SkyShape> regions;

  bool operator==(const FieldEdits&) const = default;
};

enum class ChartX { distance, time, frequency };
enum class ChartY { amplitude, phase, closure_phase };

/// A plot of the visibilities.
struct ChartRequest {
  ChartX x = ChartX::distance;
  ChartY y = ChartY::amplitude;
  bool data = true;
  bool model = true;
  bool residual = false;
  /// The first two narrow it to an antenna or a baseline. A closure phase needs all three.
  std::array<int, 3> antennas{any_antenna, any_antenna, any_antenna};

  bool operator==(const ChartRequest&) const = default;
};

/// Points of a chart that are to be flagged.
struct Lasso {
  ChartRequest chart;
  Polygon outline;
};

enum class MomentKind { none, integral, velocity, dispersion, peak };

/// All that is wanted at one moment. Each request replaces the one before it.
struct Request : Settings, FieldEdits {
  /// More changes are on their way, so pictures come before exactness, and CLEAN waits.
  bool moving = false;
  bool halted = false;  ///< The work was cancelled, and nothing is wanted until the next change.

  bool cleaning = false;  ///< Step until CLEAN stops, and again whenever the image changes.
  /// Counts of button presses, so that none is lost when one request replaces another.
  int steps_asked = 0;
  int resets_asked = 0;  ///< Each goes back to `start`, which changes only with one.

  PlaneId plane{.channel = mfs_channel};  ///< The one to show, or else the nearest to it.
  bool corrected = false;                 ///< Show the restored image divided by the primary beam.
  Colouring colouring = Colouring::amplitude;
  std::optional<GridRequest> grid;
  ChartRequest chart;
  std::shared_ptr<const Lasso> lasso;
  MomentKind moment = MomentKind::none;  ///< In place of the restored image.
  bool vectors = false;
  std::optional<Bounds> ripple;  ///< A box on the residual, as offsets east and north in radians.

  void restart_from(SharedModel model) {
    start = std::move(model);
    start_is_final = false;
    ++resets_asked;
  }
  bool operator==(const Request&) const = default;
};

}  // namespace uvsplat::live
