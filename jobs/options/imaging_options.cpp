#include "jobs/options/imaging_options.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "compute/registry.hpp"
#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr int max_planes = 1000000;

void validate_planes(const ImagingOptions& options) {
  PlaneOptions planes = options.planes;
  // The data will say how many there are.
  if (planes.channels_out == 1 && !options.data.selection.spectral &&
      (options.data.lines.has_grid() || options.moments))
    planes.channels_out = std::max(2, planes.spectral_terms);
  const std::size_t products = options.data.selection.products.size();
  validate(planes, products);
  const double count = static_cast<double>(planes.channels_out) * planes.intervals_out *
                       static_cast<double>(products);
  require(count <= max_planes,
          fmt::format("{:.0f} planes are more than the limit of {}; lower --channels-out or "
                      "--intervals-out",
                      count, max_planes));
  require(!options.compress || (products == 1 && planes.nterms == 1),
          "--compress merges the channels of one product; leave it out, or --nterms and all but "
          "one --pol");
  require(planes.nterms == 1 || options.epsilon >= 1e-6,
          "--nterms keeps its sums in floats, so it needs an --epsilon of 1e-6 or more");
  require(planes.nterms == 1 || options.deconvolves(),
          "--nterms comes from cleaning; leave it out, or raise --niter above 0");
  require(planes.nterms == 1 || !options.cube,
          "--cube holds channels and products, not Taylor terms; leave it out, or --nterms");
  for (const auto& [flag, given] : {std::pair("save-source-list", options.save_source_list),
                                    std::pair("update-model-required", options.update_model)}) {
    require(!given || options.deconvolves(),
            fmt::format("--{} needs a model; leave it out, or raise --niter above 0", flag));
  }
  require(!options.save_source_list || planes.channels_out == 1 || planes.join_channels,
          "--save-source-list needs the same components in every channel; add --join-channels");
  require(!options.save_source_list || options.data.selection.products.front() == Product::i,
          "--save-source-list lists Stokes I; add that to --pol");

  require(!options.no_dirty || options.makes_psf() || options.wsclean_files,
          "--no-dirty with --niter 0 leaves nothing to write; leave one out");
}

void validate_lines(const ImagingOptions& options) {
  const LineOptions& lines = options.data.lines;
  require(!lines.velocities.any() || !lines.frequencies.any(),
          "the channels go by velocity or by frequency; leave out the options of one");
  require(lines.line_free.empty() || lines.subtracts_continuum(),
          "--line-free says where to fit the continuum; add --subtract-continuum 1, say");
  require(options.planes.nterms == 1 || !(lines.has_grid() || options.finishes_cubes()),
          "--nterms describes the whole band, and cannot go with a range or a width of channels, "
          "--common-beam, --moments or --feather; leave it out");
  require(options.feather.empty() || options.deconvolves(),
          "--feather needs a restored image; leave it out, or raise --niter above 0");
  require(!lines.continuum_model || options.epsilon >= min_epsilon_in_floats,
          "--subtract-continuum model works in floats, so it needs an --epsilon of 1e-6 or more");
}

void validate_effects(const ImagingOptions& options) {
  const BeamOptions& beam = options.primary_beam;
  require(options.beam_limit >= 1e-3 && options.beam_limit < 1,
          "--beam-limit must be at least 0.001 and less than 1, such as 0.2");
  require(beam.frequency_step >= 1e-6 && beam.frequency_step <= 1,
          "--beam-frequency-step must be from 1e-6 to 1, such as 0.01");
  require(beam.rotation_step_rad == 0 || beam.rotation_step_rad >= 0.01 * degree_rad,
          "--beam-rotation-step must be 0deg, or at least 0.01deg");
  require(
      options.is_mosaic() || !beam.model.empty() ||
          (beam == BeamOptions() && options.method.beam == BeamMethod::automatic),
      "the options for dishes and beams need a beam; add --primary-beam airy, or leave them out");
  if (!options.has_effects()) return;
  if (!options.aterms.empty() && options.deconvolves() &&
      std::ranges::count_if(options.data.selection.products, is_stokes) > 1) {
    require(options.planes.nterms == 1,
            "--nterms cannot undo the leakage between Stokes parameters that --aterms brings; use "
            "--channels-out, --join-channels and --fit-spectral-pol in its place");
    require(options.planes.join_polarizations,
            "through --aterms the Stokes parameters leak into each other, so they must be cleaned "
            "together; add --join-polarizations");
  }
  require(options.epsilon >= min_single_epsilon,
          "beams and screens are kept in floats, so they need an --epsilon of 1e-5 or more");
  require(!options.compress, "--compress knows nothing of beams, screens or mosaics; leave it out");
}

}  // namespace

double ImagingOptions::memory_budget() const {
  constexpr double default_share = 0.8;
  return memory_bytes > 0 ? memory_bytes : default_share * static_cast<double>(host_memory_bytes());
}

bool ImagingOptions::makes_polarised_images() const {
  const auto has = [&](Product product) {
    return std::ranges::count(data.selection.products, product) > 0;
  };
  return deconvolves() && !wsclean_files && has(Product::q) && has(Product::u);
}

void validate(const DataOptions& options) {
  require(!options.inputs.empty(), "no input was given; name a Measurement Set or a UVFITS file");
  require(options.uv_range.min >= 0 && options.uv_range.min < options.uv_range.max,
          "--minuv-l must be at least 0, and less than --maxuv-l");
  require(std::ranges::all_of(options.excluded_antennas, [](int number) { return number >= 0; }),
          "--exclude-antennas has a negative number; count from 0, like --exclude-antennas 0,7");
}

void validate(const ImagingOptions& options) {
  validate(options.data);
  require(std::min(options.width, options.height) >= 0 &&
              std::max(options.width, options.height) <= max_image_side &&
              (options.width == 0) == (options.height == 0),
          fmt::format("--size must be from 1 to {} pixels", max_image_side));
  require(options.scale_rad == 0 || (options.scale_rad >= 1e-18 && options.scale_rad <= 1),
          "--scale must be from 1e-18rad to 1rad, such as 0.2mas");
  require(std::abs(options.weighting.robustness) <= 10,
          "Briggs's robustness must be from -10 to 10; -2 is nearly uniform, and 2 nearly natural");
  require(options.weighting.taper_rad >= 0, "--taper-gaussian must not be negative");
  const double min_epsilon = min_epsilon_of(options.gridder);
  require(
      options.epsilon >= min_epsilon || !(options.epsilon >= min_epsilon_of("cpu")),
      fmt::format("--epsilon {:g} is beyond the {} gridder, which reaches {:g}; use --gridder cpu",
                  options.epsilon, options.gridder, min_epsilon));
  check_epsilon(options.epsilon, min_epsilon);
  validate(options.kernel);
  require(options.kernel.bin_cap == 0 || options.gridder == "gather",
          "--bin-cap is for --gridder gather; add that, or leave it out");
  require(!options.compress || options.epsilon >= 1e-6,
          "--compress keeps its sums in floats, so it needs an --epsilon of 1e-6 or more");
  require(options.threads >= 0, "-j must be at least 1, or 0 for a thread on each core");
  validate(options.calibration, options.data.selection.gains.any());
  require(!options.calibration.solves() || !options.data.selection.subtract_model,
          "--selfcal must see the whole sky, and --subtract-model takes a part away; solve first, "
          "and then subtract with --gains");
  validate_lines(options);
  validate_planes(options);
  validate_effects(options);
  find_deconvolver(options.deconvolver);
  validate(options.clean);
  const ImagingOptions defaults;
  require(options.clean_steps.empty() ||
              (options.clean == defaults.clean && options.automatic_depth &&
               options.deconvolver == defaults.deconvolver && options.mask.empty()),
          "--clean-steps says all about cleaning; move the limits, gains, thresholds, mask and "
          "deconvolver from the command into its file");
  if (options.beam) {
    require(options.beam->minor_rad > 0 && options.beam->major_rad >= options.beam->minor_rad,
            "--beam-shape takes the major axis, a positive minor axis that is no longer, and the "
            "position angle, such as 3mas 1mas 160deg");
  }
}

}  // namespace uvsplat
