#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/geometry.hpp"
#include "engine/core/observation.hpp"
#include "engine/core/run_context.hpp"

// Images from models, without any visibilities.

namespace uvsplat {

/// All that `uvsplat restore` takes.
struct RestoreRequest {
  std::filesystem::path residual;
  std::filesystem::path model;  ///< A list of components, or an image on the residual's pixels.
  std::filesystem::path output;
  std::optional<Beam> beam;  ///< By default the residual's.
  std::string command_line;
};

void run_restore(const RestoreRequest& request, const RunContext& context);

/// All that `uvsplat draw` takes.
struct DrawRequest {
  std::filesystem::path model;
  ImageGeometry geometry;
  std::optional<SkyDirection> centre;
  std::filesystem::path data;  ///< Its phase centre serves where there is no other.
  std::string field;
  double frequency_hz = 0;
  double bandwidth_hz = 0;
  int terms = 1;
  int window = 127;  ///< Of the sinc, in pixels.
  std::string name;
  std::string command_line;
};

/// Writes NAME-term-0.fits and so on, and gives their paths.
std::vector<std::filesystem::path> run_draw(const DrawRequest& request, const RunContext& context);

}  // namespace uvsplat
