#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "uvsplat/export.hpp"

namespace uvsplat {

/// The options of `uvsplat image`, without their dashes, such as {"scale", "0.2mas"} or
/// {"weight", "briggs 0"}. A switch takes "true" or "false".
using Options = std::map<std::string, std::string>;

/// Any of these may be empty. Calls never overlap, but may come from any thread.
struct Monitor {
  std::function<void(std::string_view task, double fraction)> progress;
  std::function<void(std::string_view message)> notice;
  std::function<void(std::string_view message)> warning;
  std::stop_token stop;  ///< A stop throws Interrupted.
};

/// What one FITS file of `uvsplat image` holds.
struct ImagePlane {
  std::string kind;          ///< As in the file's name, such as "dirty", "psf" or "image".
  std::string polarisation;  ///< Such as "I" or "XX".
  int channel = 0;           ///< −1 for the mean of several.
  int interval = 0;
  int term = 0;  ///< Of a Taylor series.
  int width = 0;
  int height = 0;
  std::vector<float> pixels;  ///< [y × width + x], from the south-east corner.
  std::string header;         ///< FITS cards of 80 characters, for these two axes.
};

struct ImageResult {
  std::vector<ImagePlane> planes;
  std::string report;  ///< The JSON of --report.

  /// The plane of this kind that stands for the whole run: the first polarisation, interval and
  /// term, over the whole band. Throws UsageError if there is none.
  UVSPLAT_EXPORT const ImagePlane& operator[](std::string_view kind) const;
};

/// Does what `uvsplat image` does, but writes images only if the option "name" is given. Calls from
/// several threads take turns.
UVSPLAT_EXPORT ImageResult image(const std::vector<std::filesystem::path>& inputs,
                                 const Options& options = {}, const Monitor& monitor = {});

/// Such as "0.1.0".
UVSPLAT_EXPORT std::string_view version();

}  // namespace uvsplat
