#include "jobs/image/image_outputs.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <unordered_set>

#include <fmt/format.h>

#include "engine/clean/blend.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/plot/preview.hpp"
#include "engine/spectral/common_beam.hpp"
#include "jobs/calibrate/gain_outputs.hpp"
#include "jobs/image/checkpoints.hpp"
#include "jobs/image/effects.hpp"
#include "jobs/image/reused_images.hpp"
#include "jobs/image/tangent_plane.hpp"
#include "jobs/image/wsclean_cards.hpp"

namespace uvsplat {

namespace fs = std::filesystem;

namespace {

struct DerivedRole {
  ImageRole role;
  const char* unit;
  const char* type;
};

constexpr auto derived_roles = std::to_array<DerivedRole>({
    {ImageRole::alpha, "", "Spectral Index"},
    {ImageRole::alpha_error, "", "Spectral Index Error"},
    {ImageRole::moment_mask, "", "Mask"},
    {ImageRole::moment0, "Jy km s-1 beam-1", "Integrated Intensity"},
    {ImageRole::moment1, "km/s", "Velocity"},
    {ImageRole::moment2, "km/s", "Velocity Dispersion"},
    {ImageRole::peak, "JY/BEAM", "Peak Intensity"},
    {ImageRole::pol_intensity, "JY/BEAM", "Polarised Intensity"},
    {ImageRole::pol_angle, "deg", "Polarisation Angle"},
    {ImageRole::pol_fraction, "", "Polarised Fraction"},
});

PreviewOptions preview_of(ImageRole role, bool in_kelvin) {
  const std::string unit = in_kelvin ? "K" : "Jy/beam";
  switch (role) {
    case ImageRole::moment0:
      return {.title = "integrated intensity", .unit = unit + " km/s"};
    case ImageRole::moment1:
      return {.title = "mean velocity", .unit = "km/s", .linear_map = ColourMap::blue_red};
    case ImageRole::moment2:
      return {.title = "velocity dispersion", .unit = "km/s", .linear_map = ColourMap::viridis};
    case ImageRole::peak:
      return {.title = "peak intensity", .unit = unit};
    default:
      return {.title = role == ImageRole::dirty ? "dirty image" : "restored image", .unit = unit};
  }
}

}  // namespace

ImageOutputs::ImageOutputs(const ImagingOptions& options, Delivery delivery,
                           const RunContext& context)
    : options_(options), delivery_(std::move(delivery)), names_(options) {
  if (!delivery_.writes_files) {
    check_outputs(delivery_.other_files, options, context);
    return;
  }
  if (options.cube && !fits_one_axis(options.data.selection.products)) {
    throw UsageError(
        "--cube needs products at even steps of the STOKES axis, such as IQUV, IV or XX,YY; choose "
        "such a --pol, or leave --cube out");
  }
  std::unordered_set<std::string> listed;
  const auto plan = [&](const fs::path& path) {
    if (listed.insert(path).second) planned_.push_back(path);
  };
  for (PlaneId id : names_.planes()) {
    context.check_stop();
    for (const ImageRole role : roles_of(id)) {
      for (id.term = 0; id.term < options.planes.nterms; ++id.term) plan(names_.image(id, role));
      id.term = 0;
    }
    for (const ImageRole role : roles_of(id)) {
      if (is_previewed(id, role)) plan(names_.image(id, role, "png"));
    }
    if (const PsfGrid& grid = options.planes.psf_grid;
        grid.is_on() && options.makes_psf() && id.channel != mfs_channel && id.product == 0) {
      for (int cell = 0; cell < grid.cells(); ++cell)
        plan(names_.image({.interval = id.interval, .channel = id.channel, .cell = cell},
                          ImageRole::psf));
    }
    if (options.save_source_list) plan(names_.source_list(id.interval));
    if (options.lists_apparent_fluxes()) plan(names_.source_list(id.interval, "-pb"));
  }
  if (options.calibration.solves()) std::ranges::for_each(gain_files(options), plan);
  planned_.insert(planned_.end(), delivery_.other_files.begin(), delivery_.other_files.end());
  check_outputs(planned_, options, context);
  planned_.resize(listed.size());
}

void check_first_outputs(ImagingOptions options, const Delivery& delivery) {
  for (int* parts : {&options.planes.channels_out, &options.planes.intervals_out})
    *parts = std::min(*parts, 2);
  std::vector<fs::path> outputs = ImageOutputs(options, delivery).planned();
  outputs.insert(outputs.end(), delivery.other_files.begin(), delivery.other_files.end());
  check_calibrated_copy(options, outputs);
}

std::vector<ImageRole> ImageOutputs::roles_of(PlaneId id) const {
  using enum ImageRole;
  std::vector<ImageRole> roles;
  if (!options_.no_dirty) roles.push_back(dirty);
  if (options_.makes_psf() && id.product == 0) roles.push_back(psf);
  if (options_.deconvolves()) roles.insert(roles.end(), {model, residual});
  if (options_.deconvolves() || options_.wsclean_files) roles.push_back(image);
  if (options_.planes.nterms > 1) roles.insert(roles.end(), {alpha, alpha_error});
  const std::vector<Product>& products = options_.data.selection.products;
  if (options_.makes_polarised_images() && products[id.product] == Product::q) {
    roles.insert(roles.end(), {pol_intensity, pol_angle});
    if (products.front() == Product::i) roles.push_back(pol_fraction);
  }
  if (options_.has_beam_image()) roles.insert(roles.end(), {beam, image_pb});
  if (options_.writes_true_fluxes()) roles.insert(roles.end(), {model_pb, residual_pb});
  if (options_.writes_true_fluxes() && options_.facets.any()) roles.push_back(model_fpb);
  if (options_.moments && id.product == 0) {
    if (id.channel == mfs_channel) roles.insert(roles.end(), {moment0, moment1, moment2, peak});
    if (id.channel != mfs_channel) roles.push_back(moment_mask);
  }
  return roles;
}

bool ImageOutputs::is_previewed(PlaneId id, ImageRole role) const {
  return !options_.wsclean_files && id.channel == names_.whole_band() && id.term == 0 &&
         (role == last_role() || is_moment(role));
}

bool ImageOutputs::is_in_kelvin(ImageRole role) const {
  return options_.kelvin && (role == last_role() || role == ImageRole::image_pb ||
                             role == ImageRole::moment0 || role == ImageRole::peak);
}

void ImageOutputs::begin(const std::vector<fs::path>& inputs) {
  if (options_.wsclean_model) run_cards_ = wsclean_run_cards(options_);
  if (options_.continues) from_zero_ = files_to_continue(options_).from_zero;
  // A PSF alone replaces no image.
  const bool makes_images = !options_.no_dirty || options_.deconvolves() || options_.wsclean_files;
  if (!delivery_.writes_files || !makes_images) return;
  std::set<std::string> replaced;
  for (const PlaneId id : names_.planes()) replaced.insert(names_.series(id));
  stale_ = StaleFiles(names_.prefix(), replaced, options_.deconvolves());
  stale_.spare(planned_);
  stale_.spare(inputs);
  stale_.spare(files_read(options_));
  for (const ReusedFile& file : reused_files(options_)) stale_.spare({file.path});
  if (options_.data.selection.subtract_model && !options_.deconvolves()) stale_.spare_models();
  if (!options_.continues) return;
  // The same image goes on: its dirty image holds, and so does its list if the model stays.
  std::vector<fs::path> valid;
  for (const PlaneId id : names_.planes()) valid.push_back(names_.image(id, ImageRole::dirty));
  for (int i = 0; options_.clean.niter == 0 && i < options_.planes.intervals_out; ++i) {
    valid.push_back(names_.source_list(i));
    source_lists_[i] = stale_.fingerprint_of(valid.back());
  }
  stale_.spare(valid);
}

void ImageOutputs::finish(const RunContext& context) {
  if (!delivery_.writes_files) return;
  for (const PlaneId id : names_.planes()) {
    std::error_code ignored;
    if (names_.in_cube(id) && options_.deconvolves()) fs::remove(names_.checkpoint(id), ignored);
  }
  stale_.remove(context);
  for (const fs::path& path : planned_) {
    if (path.extension() == ".fits") mark_finished(path, is_model_suffix(names_.suffix_of(path)));
  }
}

Provenance ImageOutputs::provenance_of(const fs::path& path, PlaneId id) const {
  const auto list = source_lists_.find(id.interval);
  return {.suffix = names_.suffix_of(path),
          .series = fmt::format("{}", fmt::join(names_.depends_on(id), " ")),
          .source_list = list != source_lists_.end() && id.product == 0 ? list->second : "",
          .unfinished = true,
          .from_zero = from_zero_};
}

ImageHeader ImageOutputs::header_for(const PlaneLabel& label) const {
  ImageHeader header{.observation = label.observation,
                     .beam = label.beam,
                     .history = {options_.command_line},
                     .double_precision = options_.epsilon < min_epsilon_in_floats,
                     .product = options_.data.selection.products[label.id.product],
                     .weight = label.weight,
                     .band = label.band};
  if (options_.planes.nterms > 1 && has_terms(label.role)) header.term = label.id.term;
  header.apparent = options_.has_effects() && label.role != ImageRole::psf &&
                    (label.role <= ImageRole::image || label.role == ImageRole::pol_intensity);
  for (const auto& [role, unit, type] : derived_roles) {
    if (role != label.role) continue;
    std::tie(header.unit, header.type) = std::pair(unit, type);
    if (is_polarised(role)) header.product = Product::i;
  }
  if (is_in_kelvin(label.role)) header.unit = label.role == ImageRole::moment0 ? "K km s-1" : "K";
  if (is_moment(label.role)) header.weight.reset();
  if (label.role == ImageRole::beam) {
    std::tie(header.unit, header.type) = std::pair("", "Beam");
    header.beam.reset();
  }
  if (is_model(label.role)) {
    header.unit = "JY/PIXEL";
    header.beam.reset();
  }
  if (options_.has_effects() && (label.role == ImageRole::model || label.role == ImageRole::beam))
    header.cards = effect_cards(effect_options(options_), names_.image(label.id, label.role));
  if (!run_cards_.empty()) {
    std::ranges::copy(run_cards_, std::back_inserter(header.cards));
    std::ranges::copy(wsclean_plane_cards(label), std::back_inserter(header.cards));
  }
  const TangentOffset offset = tangent_offset(options_.data, label.observation.phase_centre);
  if (!offset.is_zero()) {
    // These replace the cards of an image about its centre.
    header.cards.push_back({"CRPIX1", offset.reference_x(options_.geometry()) + 1});
    header.cards.push_back({"CRPIX2", offset.reference_y(options_.geometry()) + 1});
  }
  return header;
}

void ImageOutputs::write(const PlaneLabel& label, const HostImage& in_janskys,
                         const RunContext& context) {
  const StageTimer timer(context, "write");
  // Moments are summed in kelvin, since the factor differs from channel to channel.
  const bool converts = is_in_kelvin(label.role) && !is_moment(label.role) && label.beam;
  HostImage in_kelvin;
  if (converts) {
    in_kelvin = in_janskys;
    blend(in_kelvin, in_janskys, 0,
          kelvin_per_jansky(solid_angle_sr(*label.beam), label.observation.centre_frequency_hz));
  }
  const HostImage& image = converts ? in_kelvin : in_janskys;
  if (label.role == ImageRole::dirty && options_.wsclean_files && !options_.deconvolves()) {
    PlaneLabel as_image = label;
    as_image.role = ImageRole::image;
    write_fits(as_image, image);
  }
  if (label.role == ImageRole::dirty && options_.no_dirty) return;
  if (delivery_.take && !label.id.cell) delivery_.take(label, image, header_for(label));
  if (!delivery_.writes_files) return;
  parallel_for(is_previewed(label.id, label.role) ? 2 : 1, [&](std::size_t task) {
    task == 0 ? write_fits(label, image) : write_preview(label, image);
  });
}

void ImageOutputs::write_source_list(int interval, SourceList list) {
  if (options_.lists_apparent_fluxes()) {
    write_text_file(names_.source_list(interval, "-pb"), format_source_list(list));
    for (ListedSource& source : list.sources) source.flux_jy = source.apparent_jy;
  }
  const std::string text = format_source_list(list);
  write_text_file(names_.source_list(interval), text);
  source_lists_[interval] = fingerprint(text);
}

void ImageOutputs::write_checkpoint(const PlaneLabel& label, const HostImage& image) const {
  const fs::path path = names_.checkpoint(label.id);
  ImageHeader header = header_for(label);
  header.provenance = provenance_of(path, label.id);
  write_fits_image(path, image, header);
}

void ImageOutputs::write_fits(const PlaneLabel& label, const HostImage& image) {
  const fs::path path = names_.image(label.id, label.role);
  ImageHeader header = header_for(label);
  header.provenance = provenance_of(path, label.id);
  if (!names_.in_cube(label.id)) return write_fits_image(path, image, header);
  const bool is_single = is_shared(label.role);
  const std::vector products =
      is_single ? std::vector{header.product} : options_.data.selection.products;
  const bool has_one_beam =
      options_.common_beam &&
      (label.role == last_role() || is_polarised(label.role) || label.role == ImageRole::residual ||
       label.role == ImageRole::image_pb);
  const bool has_no_beam =
      is_model(label.role) || label.role == ImageRole::beam || label.role == ImageRole::moment_mask;
  const auto cube =
      cubes_
          .try_emplace(path, path, image.geometry, header, options_.planes.channels_out, products,
                       !has_one_beam && !has_no_beam)
          .first;
  if (cube->second.write(label.id.channel, is_single ? 0 : label.id.product, image, header))
    cubes_.erase(cube);
}

void ImageOutputs::write_preview(const PlaneLabel& label, const HostImage& image) const {
  PreviewOptions preview = preview_of(label.role, is_in_kelvin(label.role));
  preview.observation = label.observation;
  if (const auto& shift = options_.data.shift; shift && options_.data.keeps_tangent_plane) {
    SkyDirection& centre = preview.observation.phase_centre;
    std::tie(centre.ra_rad, centre.dec_rad) = std::tie(shift->ra_rad, shift->dec_rad);
  }
  preview.beam = label.beam;
  const std::vector<Product>& products = options_.data.selection.products;
  if (products != std::vector{Product::i})
    preview.title += fmt::format(" of {}", name_of(products[label.id.product]));
  const fs::path path = names_.image(label.id, label.role, "png");
  std::string png = encode_preview_png(image, preview);
  write_text_file(path, png_with_provenance(std::move(png), provenance_of(path, label.id)));
}

}  // namespace uvsplat
