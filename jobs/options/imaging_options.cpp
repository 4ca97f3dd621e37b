#include "jobs/options/imaging_options.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "compute/registry.hpp"
#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/fits/effect_cards.hpp"
#include "jobs/options/clean_controls.hpp"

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

void validate_facets(const ImagingOptions& options) {
  const FacetOptions& facets = options.facets;
  if (!facets.any()) {
    require(facets == FacetOptions(),
            "the options for facets need their outlines; add --facet-regions FILE");
    return;
  }
  const std::size_t inputs = options.data.inputs.size();
  require(
      facets.solutions.size() <= 1 || facets.solutions.size() == inputs,
      fmt::format(
          "--apply-facet-solutions names {} files for {} inputs; give one for all, or one for each",
          facets.solutions.size(), inputs));
  require(lower_case(options.gridder) == "cpu",
          "facets are gridded on the CPU; leave out --gridder");
  require(options.aterms.empty(), "--aterms and facets are two ways to apply gains; leave one out");
  require(options.method.w == WMethod::automatic || options.method.w == WMethod::stacking,
          "facets take w-stacking; leave out --w-method");
  require(facets.beam || (!options.is_mosaic() &&
                          (options.primary_beam.model.empty() || options.apply_primary_beam)),
          "with facets, a beam or a mosaic needs a beam for each facet; add --apply-facet-beam");
  require(facets.beam || !facets.scalar_beam, "--scalar-beam needs --apply-facet-beam; add that");
  require(facets.feather_pixels >= 0 && facets.feather_pixels <= 1000,
          "--feather-size must be from 0 to 1000 pixels");
  require(!options.verify || facets.feather_pixels == 0,
          "--verify checks facets with hard edges; leave out --feather-size");
}

void validate_mean_beam(const ImagingOptions& options) {
  if (!options.apply_primary_beam && !options.facets.beam) return;
  require(!names_beam_file(options.primary_beam.model),
          "a file's beam is applied only while gridding; leave out --apply-primary-beam and "
          "--apply-facet-beam");
  require(options.aterms.empty(),
          "with --aterms the beam goes into the subgrids; use --primary-beam auto in place of "
          "--apply-primary-beam");
  require(options.planes.nterms == 1,
          "a mean beam would leave its own spectrum in the Taylor terms; use --channels-out, "
          "--join-channels and --fit-spectral-pol in place of --nterms");
}

void validate_effects(const ImagingOptions& options) {
  validate_facets(options);
  validate_mean_beam(options);
  require(options.planes.nterms == 1 || (options.reuse_psf.empty() && options.reuse_dirty.empty()),
          "the images of further Taylor terms are not saved, so they cannot be reused; leave out "
          "--reuse-psf and --reuse-dirty");
  const BeamOptions& beam = options.primary_beam;
  require(options.beam_limit >= 1e-3 && options.beam_limit < 1,
          "--beam-limit must be at least 0.001 and less than 1, such as 0.2");
  require(beam.frequency_step >= 1e-6 && beam.frequency_step <= 1,
          "--beam-frequency-step must be from 1e-6 to 1, such as 0.01");
  require(beam.rotation_step_rad == 0 || beam.rotation_step_rad >= 0.01 * degree_rad,
          "--beam-rotation-step must be 0deg, or at least 0.01deg");
  require(
      options.is_mosaic() || !beam.model.empty() || options.has_mean_beam() ||
          (beam == BeamOptions() && options.method.beam == BeamMethod::automatic),
      "the options for dishes and beams need a beam; add --primary-beam airy, or leave them out");
  if (!options.has_effects()) return;
  if (!options.aterms.empty() && options.deconvolves() &&
      std::ranges::count_if(options.data.selection.products, is_stokes) > 1) {
    require(options.planes.nterms == 1,
            "--nterms cannot undo the leakage between Stokes parameters that --aterms brings; use "
            "--channels-out, --join-channels and --fit-spectral-pol in its place");
    require(options.planes.joins_products(),
            "through --aterms the Stokes parameters leak into each other, so they must be cleaned "
            "together; add --join-polarizations");
  }
  require(options.epsilon >= min_single_epsilon,
          "beams and screens are kept in floats, so they need an --epsilon of 1e-5 or more");
  require(!options.compress, "--compress knows nothing of beams, screens or mosaics; leave it out");
}

void validate_weighting(const Weighting& weighting) {
  require(std::abs(weighting.robustness) <= 10,
          "Briggs's robustness must be from -10 to 10; -2 is nearly uniform, and 2 nearly natural");
  require(weighting.taper_rad >= 0, "--taper-gaussian must not be negative");
  const TukeyTaper& tukey = weighting.tukey;
  require(tukey.inner >= 0 && tukey.outer >= 0,
          "--taper-tukey and --taper-inner-tukey must not be negative");
  require(tukey.outer == 0 || std::isfinite(tukey.ends.max),
          "--taper-tukey fades the weights out below the longest baseline; add --maxuv-l");
  require(weighting.padding >= 1 && weighting.padding <= 8,
          "the padding of the density grid must be from 1 to 8, such as 1.2");
}

void validate_tangent_plane(const ImagingOptions& options) {
  if (!options.data.keeps_tangent_plane) return;
  require(options.data.shift && options.width > 0 && options.scale_rad > 0,
          "--keep-tangent-plane needs --shift, --size and --scale; add them, or leave it out");
  const std::string obstacle = tangent_plane_obstacle(options);
  require(obstacle.empty(),
          fmt::format("--keep-tangent-plane cannot go with {}; leave it out, and --shift will "
                      "project the image about its own centre",
                      obstacle));
}

}  // namespace

std::string tangent_plane_obstacle(const ImagingOptions& options) {
  for (const auto& [given, what] :
       {std::pair(options.has_beam_image(), "beams, screens, facets or a mosaic"),
        {options.calibration.solves(), "--selfcal"},
        {options.data.lines.continuum_model, "--subtract-continuum model"},
        {!options.feather.empty(), "--feather"},
        {!options.clean_steps.empty(), "--clean-steps"},
        {options.compress, "--compress"},
        {options.verify, "--verify"},
        {options.epsilon < min_single_epsilon, "an epsilon below 1e-5"}}) {
    if (given) return what;
  }
  return {};
}

Weighting ImagingOptions::imaging_weights() const {
  Weighting all = weighting;
  all.tukey.ends = weighting.cell_rules ? weighting.cell_rules->uv_range : data.uv_range;
  return all;
}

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
  const UvRange& range_m = options.baseline_range_m;
  require(range_m.min >= 0 && range_m.min < range_m.max,
          "--minuvw-m must be at least 0, and less than --maxuvw-m");
  require(!options.selection.joins_fields || !options.selection.field.empty(),
          "--join-fields needs the fields; add --field all, or a list such as --field 0,2");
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
  validate_weighting(options.imaging_weights());
  validate_tangent_plane(options);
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
  validate_clean_controls(options);
  require(!options.continues || options.start_model.empty(),
          "--continue and --start-model both name the first model; leave one out");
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
