#include "jobs/image/image_outputs.hpp"

#include <algorithm>
#include <set>
#include <unordered_set>

#include <fmt/format.h>

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/plot/preview.hpp"
#include "jobs/calibrate/gain_outputs.hpp"
#include "jobs/image/checkpoints.hpp"
#include "jobs/image/effects.hpp"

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
    {ImageRole::pol_intensity, "JY/BEAM", "Polarised Intensity"},
    {ImageRole::pol_angle, "deg", "Polarisation Angle"},
    {ImageRole::pol_fraction, "", "Polarised Fraction"},
});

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
    if (options.save_source_list) plan(names_.source_list(id.interval));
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
  if (options_.has_effects()) roles.insert(roles.end(), {beam, image_pb});
  return roles;
}

bool ImageOutputs::is_previewed(PlaneId id, ImageRole role) const {
  return !options_.wsclean_files && id.channel == names_.whole_band() && id.term == 0 &&
         role == (options_.deconvolves() ? ImageRole::image : ImageRole::dirty);
}

void ImageOutputs::begin(const std::vector<fs::path>& inputs) {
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
  if (label.role == ImageRole::beam) {
    std::tie(header.unit, header.type) = std::pair("", "Beam");
    header.beam.reset();
  }
  if (label.role == ImageRole::model) {
    header.unit = "JY/PIXEL";
    header.beam.reset();
  }
  if (options_.has_effects() && (label.role == ImageRole::model || label.role == ImageRole::beam))
    header.cards = effect_cards(effect_options(options_), names_.image(label.id, label.role));
  return header;
}

void ImageOutputs::write(const PlaneLabel& label, const HostImage& image,
                         const RunContext& context) {
  const StageTimer timer(context, "write");
  if (label.role == ImageRole::dirty && options_.wsclean_files && !options_.deconvolves()) {
    PlaneLabel as_image = label;
    as_image.role = ImageRole::image;
    write_fits(as_image, image);
  }
  if (label.role == ImageRole::dirty && options_.no_dirty) return;
  if (delivery_.take) delivery_.take(label, image, header_for(label));
  if (!delivery_.writes_files) return;
  parallel_for(is_previewed(label.id, label.role) ? 2 : 1, [&](std::size_t task) {
    task == 0 ? write_fits(label, image) : write_preview(label, image);
  });
}

void ImageOutputs::write_source_list(int interval, const std::string& text) {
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
  const bool is_single = label.role == ImageRole::psf || is_polarised(label.role);
  const std::vector products =
      is_single ? std::vector{header.product} : options_.data.selection.products;
  const auto cube =
      cubes_
          .try_emplace(path, path, image.geometry, header, options_.planes.channels_out, products,
                       label.role != ImageRole::model && label.role != ImageRole::beam)
          .first;
  if (cube->second.write(label.id.channel, is_single ? 0 : label.id.product, image, header))
    cubes_.erase(cube);
}

void ImageOutputs::write_preview(const PlaneLabel& label, const HostImage& image) const {
  const Product product = options_.data.selection.products[label.id.product];
  std::string title = label.role == ImageRole::dirty ? "dirty image" : "restored image";
  if (options_.data.selection.products != std::vector{Product::i})
    title += fmt::format(" of {}", name_of(product));
  const fs::path path = names_.image(label.id, label.role, "png");
  std::string png = encode_preview_png(
      image, {.observation = label.observation, .title = title, .beam = label.beam});
  write_text_file(path, png_with_provenance(std::move(png), provenance_of(path, label.id)));
}

}  // namespace uvsplat
