#pragma once

#include <filesystem>
#include <functional>

#include "engine/core/run_context.hpp"
#include "jobs/mri/reconstruction.hpp"
#include "jobs/options/imaging_options.hpp"

namespace uvsplat::viewer {

struct ViewerOptions {
  ImagingOptions imaging;  ///< With no inputs, for a simulation.
  int width = 0;           ///< Of the window; 0 to suit the screen.
  int height = 0;
  double ui_scale = 0;  ///< 0 for the display's own.
  /// In place of the inputs: k-space, which is reconstructed before the window opens.
  std::optional<mri::MriOptions> scan;
  /// Save the window here once the first full image is made, and return.
  std::filesystem::path screenshot;
  std::filesystem::path figure;  ///< The same for a figure of the images.
  std::filesystem::path report;  ///< Written with the images, or with the screenshot.
  std::function<void(const std::string&)> print_command;
};

/// Returns when the window is closed. Throws ResourceError if there is no display. Trouble with the
/// data is shown in the window, and thrown only for a screenshot.
void run_viewer(const ViewerOptions& options, const RunContext& context);

}  // namespace uvsplat::viewer
