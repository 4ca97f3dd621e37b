#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "compute/methods/method_options.hpp"
#include "engine/clean/beam_fit.hpp"
#include "engine/clean/clean_settings.hpp"
#include "engine/core/host_image.hpp"
#include "engine/gpu/device.hpp"
#include "engine/ops/kernels/kernel_request.hpp"
#include "engine/samples/cuts.hpp"
#include "engine/samples/weighting.hpp"
#include "engine/sky/beam_options.hpp"
#include "engine/sky/facets/facet_options.hpp"
#include "engine/spectral/line_options.hpp"
#include "jobs/image/planes/plane_layout.hpp"
#include "jobs/options/calibration_options.hpp"

namespace uvsplat {

/// Below this, rounding the pixels to floats would be a large part of the error.
inline constexpr double min_epsilon_in_floats = 1e-6;

/// What to read.
struct DataOptions {
  std::vector<std::filesystem::path> inputs;
  Selection selection;
  UvRange uv_range;
  UvRange baseline_range_m;
  std::vector<int> excluded_antennas;
  std::filesystem::path exclusions;
  Exclusions drawn_exclusions;        ///< Where no file is named.
  std::optional<SkyDirection> shift;  ///< A new phase centre, in the frame of the old.
  LineOptions lines;                  ///< with_channels() turns them into the selection's plan.
  /// The shift moves only the image, within the old phase centre's tangent plane.
  bool keeps_tangent_plane = false;

  bool operator==(const DataOptions&) const = default;
};

/// What the operators are planned for, whatever the samples' weights.
struct GriddingOptions {
  int width = 0;  ///< With height and scale_rad: 0 to choose from the data.
  int height = 0;
  double scale_rad = 0;
  PlaneOptions planes;

  std::string gridder = "auto";
  gpu::DeviceOptions device;
  double epsilon = 1e-4;
  KernelRequest kernel;
  MethodOptions method;
  bool compress = false;
  bool force = false;              ///< Run a direct sum however long it takes.
  int threads = 0;                 ///< 0 for one on each core that the process may use.
  double memory_bytes = 0;         ///< 0 for most of the machine's.
  double device_memory_bytes = 0;  ///< 0 for all of the device's.
  std::filesystem::path temp_dir;  ///< For samples that do not fit.

  BeamOptions primary_beam;
  std::filesystem::path aterms;     ///< A file of Jones screens.
  double beam_limit = 0.1;          ///< Below it, the corrected image is blank.
  bool apply_primary_beam = false;  ///< The beam only corrects the finished images.
  FacetOptions facets;

  /// The prefixes of earlier runs, whose images take the place of these.
  std::string reuse_psf;
  std::string reuse_dirty;
  bool continues = false;   ///< Start from the model files of an earlier run with these names.
  std::string start_model;  ///< Or from those with this prefix, which stay as they are.
  bool verify = false;
  bool dry_run = false;

  bool has_earlier_models() const { return continues || !start_model.empty(); }
  ImageGeometry geometry() const { return {width, height, scale_rad}; }
  bool operator==(const GriddingOptions&) const = default;
};

/// How the next steps of CLEAN go.
struct CleanOptions {
  std::string deconvolver = "clark";
  /// Its niter counts the components of earlier steps too.
  CleanSettings clean{.niter = 20000, .auto_threshold_sigma = 3};
  /// Clean as deep as the data support, in place of the thresholds.
  bool automatic_depth = true;
  std::filesystem::path mask;
  std::shared_ptr<const HostImage> drawn_mask;  ///< Where no file is named.
  /// A file whose steps take the place of all the above.
  std::filesystem::path clean_steps;
  int components_per_step = 0;  ///< 0 for a major cycle.

  bool operator==(const CleanOptions&) const = default;
};

/// How the restoring beam is found, and what is made of the restored planes.
struct RestoreOptions {
  std::optional<Beam> beam;    ///< None to fit one to the PSF.
  bool circular_beam = false;  ///< Make a fitted beam round, with the same area.
  BeamWindow beam_window = BeamWindow::main_lobe;
  std::optional<double> beam_fitting_size;  ///< In finest fringes. It makes the window wide.
  std::optional<bool> fits_negatives;       ///< It does by default.
  bool common_beam = false;
  bool moments = false;
  bool kelvin = false;
  std::filesystem::path feather;  ///< A single dish's image or cube.

  bool operator==(const RestoreOptions&) const = default;
};

/// What to write.
struct OutputOptions {
  std::string name;  ///< The outputs' prefix; by default the first input's name.
  bool make_psf = false;
  bool no_dirty = false;
  bool cube = false;
  bool save_source_list = false;
  bool update_model = false;  ///< Write the model column at the end.
  /// Write what WSClean would: no previews, and without cleaning the dirty image as NAME-image.fits
  /// too.
  bool wsclean_files = false;
  bool wsclean_model = false;  ///< MODEL_DATA keeps the Stokes parameters that WSClean keeps.
  std::string command_line;    ///< For the images' headers.

  bool operator==(const OutputOptions&) const = default;
};

struct ContinuumModel;

/// All that `uvsplat image` takes. The part that an option is in says what a change to it discards.
struct ImagingOptions : GriddingOptions, CleanOptions, RestoreOptions, OutputOptions {
  DataOptions data;
  Weighting weighting;
  CalibrationOptions calibration;  ///< It comes before a session, and gives that its gains.
  std::shared_ptr<const ContinuumModel> continuum;  ///< So does this, which is subtracted.

  const GriddingOptions& gridding() const { return *this; }
  const CleanOptions& cleaning() const { return *this; }
  const RestoreOptions& restoring() const { return *this; }
  bool same_dirty_images(const ImagingOptions& other) const {
    return data == other.data && weighting == other.weighting && gridding() == other.gridding();
  }
  bool operator==(const ImagingOptions&) const = default;

  /// Whether there are several planes or terms.
  bool has_planes() const {
    return data.selection.products.size() > 1 || planes.channels_out > 1 ||
           planes.intervals_out > 1 || planes.nterms > 1;
  }
  double memory_budget() const;
  /// The weighting, with the uv range as the ends of its Tukey tapers.
  Weighting imaging_weights() const;
  bool is_mosaic() const { return data.selection.mosaic; }
  /// Whether samples see the sky through beams, screens or facets.
  bool has_effects() const {
    return is_mosaic() || (!primary_beam.model.empty() && !apply_primary_beam) || !aterms.empty() ||
           facets.any();
  }
  /// Whether the finished images are divided by the telescope's mean beam.
  bool has_mean_beam() const { return (apply_primary_beam || facets.beam) && !is_mosaic(); }
  bool has_beam_image() const { return has_effects() || has_mean_beam(); }
  /// Whether the models and the residuals are written in true flux too.
  bool writes_true_fluxes() const {
    return deconvolves() && (facets.any() || has_mean_beam() || (wsclean_files && has_effects()));
  }
  /// As in WSClean, a second list then has the true ones.
  bool lists_apparent_fluxes() const {
    return save_source_list && wsclean_files && has_beam_image();
  }
  /// Whether the run has models, and so residuals and restored images.
  bool deconvolves() const { return clean.niter > 0 || has_earlier_models(); }
  /// Whether it writes polarised intensity and angle.
  bool makes_polarised_images() const;
  bool makes_psf() const {
    return deconvolves() || make_psf || cube || common_beam || moments || kelvin;
  }
  /// Whether some images must wait until all channels are restored.
  bool finishes_cubes() const { return common_beam || moments || !feather.empty(); }
};

/// What in these options cannot go with an image off its tangent point; often empty.
std::string tangent_plane_obstacle(const ImagingOptions& options);

/// Throws a UsageError that names the option which is out of range.
void validate(const DataOptions& options);
void validate(const ImagingOptions& options);

}  // namespace uvsplat
