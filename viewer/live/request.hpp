#pragma once

#include <memory>
#include <optional>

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
  bool operator==(const Settings&) const = default;
};

enum class Colouring { amplitude, phase, weight, time, frequency, antenna, ripple };

enum class GridQuantity { amplitude, phase, weight, kernel };

struct GridRequest {
  GridQuantity quantity = GridQuantity::amplitude;
  int plane = 0;

  bool operator==(const GridRequest&) const = default;
};

/// All that is wanted at one moment. Each request replaces the one before it.
struct Request : Settings {
  /// More changes are on their way, so pictures come before exactness, and CLEAN waits.
  bool moving = false;

  MaskDrawing mask;
  bool cleaning = false;  ///< Step until CLEAN stops, and again whenever the image changes.
  /// Counts of button presses, so that none is lost when one request replaces another.
  int steps_asked = 0;
  int resets_asked = 0;

  PlaneId plane{.channel = mfs_channel};  ///< The one to show, or else the nearest to it.
  bool corrected = false;                 ///< Show the restored image divided by the primary beam.
  Colouring colouring = Colouring::amplitude;
  std::optional<GridRequest> grid;
  std::optional<Bounds> ripple;  ///< A box on the residual, as offsets east and north in radians.

  bool operator==(const Request&) const = default;
};

}  // namespace uvsplat::live
