#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "engine/core/visibility_source.hpp"
#include "engine/gpu/device.hpp"
#include "engine/imaging/clean_settings.hpp"
#include "engine/kernels/kernel_request.hpp"
#include "engine/visibilities/uv_cut.hpp"
#include "engine/visibilities/weighting.hpp"

namespace uvsplat {

/// What to read.
struct DataOptions {
  std::vector<std::filesystem::path> inputs;
  Selection selection;
  UvRange uv_range;
  std::vector<int> excluded_antennas;
  std::filesystem::path exclusions;
};

/// All that `uvsplat image` takes.
struct ImagingOptions {
  DataOptions data;

  int width = 0;  ///< With height and scale_rad: 0 to choose from the data.
  int height = 0;
  double scale_rad = 0;
  Weighting weighting;

  std::string gridder = "auto";
  gpu::DeviceOptions device;
  double epsilon = 1e-4;
  KernelRequest kernel;
  bool compress = false;
  bool force = false;  ///< Run a direct sum however long it takes.
  int threads = 0;     ///< 0 for one on each core that the process may use.

  std::string deconvolver = "clark";
  CleanSettings clean{.niter = 20000, .auto_threshold_sigma = 3};
  /// Take the noise to be no more than the scatter between neighbouring samples implies.
  bool limit_to_thermal_noise = true;
  std::filesystem::path mask;
  /// A file whose steps take the place of the deconvolver, the settings and the mask.
  std::filesystem::path clean_steps;
  std::optional<Beam> beam;

  std::string name;  ///< The outputs' prefix; by default the first input's name.
  bool make_psf = false;
  bool verify = false;
  bool dry_run = false;
  std::string command_line;  ///< For the images' headers.
};

/// Throws a UsageError that names the option which is out of range.
void validate(const DataOptions& options);
void validate(const ImagingOptions& options);

}  // namespace uvsplat
