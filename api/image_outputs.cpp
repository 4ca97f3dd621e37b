#include "api/image_outputs.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/io/output_file.hpp"
#include "engine/plot/preview.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

bool has_terms(ImageRole role) {
  return role == ImageRole::model || role == ImageRole::residual || role == ImageRole::image ||
         role == ImageRole::image_pb;
}

}  // namespace

OutputNames::OutputNames(const ImagingOptions& options)
    : prefix_(options.name),
      options_(options.planes),
      products_(options.data.selection.products),
      cube_(options.cube) {
  if (prefix_.empty() || prefix_.ends_with('/'))
    prefix_ += default_prefix(options.data.inputs.front());
}

std::vector<PlaneId> OutputNames::planes() const {
  std::vector<PlaneId> ids;
  for (int interval = 0; interval < options_.intervals_out; ++interval) {
    for (int channel = whole_band(); channel < options_.channels_out; ++channel) {
      for (std::size_t product = 0; product < products_.size(); ++product)
        ids.push_back({interval, channel, product});
    }
  }
  return ids;
}

std::string OutputNames::interval_prefix(int interval) const {
  return options_.intervals_out > 1 ? fmt::format("{}-t{:04}", prefix_, interval) : prefix_;
}

fs::path OutputNames::image(PlaneId id, ImageRole role, std::string_view extension) const {
  std::string name = interval_prefix(id.interval);
  if (!in_cube(id) || extension != "fits") {
    if (options_.channels_out > 1)
      name += id.channel == mfs_channel ? "-MFS" : fmt::format("-{:04}", id.channel);
    if (products_.size() > 1 && role != ImageRole::psf)
      name += fmt::format("-{}", name_of(products_[id.product]));
  }
  if (options_.nterms > 1 && has_terms(role)) name += fmt::format("-tt{}", id.term);
  return fmt::format("{}-{}.{}", name, name_of(role), extension);
}

fs::path OutputNames::checkpoint(PlaneId id) const {
  return image(id, ImageRole::model, in_cube(id) ? "partial.fits" : "fits");
}

fs::path OutputNames::source_list(int interval) const {
  return interval_prefix(interval) + "-sources.txt";
}

ImageOutputs::ImageOutputs(const ImagingOptions& options, Delivery delivery,
                           const RunContext& context)
    : options_(options), delivery_(std::move(delivery)), names_(options) {
  if (!delivery_.writes_files) return;
  if (options.cube && !fits_one_axis(options.data.selection.products)) {
    throw UsageError(
        "--cube needs products at even steps of the STOKES axis, such as IQUV, IV or XX,YY; choose "
        "such a --pol, or leave --cube out");
  }
  std::set<fs::path> listed;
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
  check_outputs(planned_, options, context);
}

std::vector<ImageRole> ImageOutputs::roles_of(PlaneId id) const {
  using enum ImageRole;
  std::vector<ImageRole> roles;
  if (!options_.no_dirty) roles.push_back(dirty);
  if (options_.makes_psf() && id.product == 0) roles.push_back(psf);
  if (options_.deconvolves()) roles.insert(roles.end(), {model, residual});
  if (options_.deconvolves() || options_.wsclean_files) roles.push_back(image);
  if (options_.planes.nterms > 1) roles.push_back(alpha);
  if (options_.has_effects()) roles.insert(roles.end(), {beam, image_pb});
  return roles;
}

bool ImageOutputs::is_previewed(PlaneId id, ImageRole role) const {
  return !options_.wsclean_files && id.channel == names_.whole_band() && id.term == 0 &&
         role == (options_.deconvolves() ? ImageRole::image : ImageRole::dirty);
}

void ImageOutputs::set_frequencies(const PlaneLayout& layout, const RunContext& context) {
  if (!options_.cube) return;
  const int channels = options_.planes.channels_out;
  frequencies_hz_.clear();
  for (int channel = 0; channel < channels; ++channel)
    frequencies_hz_.push_back(layout.observation_of(0, channel).centre_frequency_hz);
  const double step_hz =
      (frequencies_hz_.back() - frequencies_hz_.front()) / std::max(channels - 1, 1);
  double worst_hz = 0;
  for (int i = 0; i < channels; ++i)
    worst_hz =
        std::max(worst_hz, std::abs(frequencies_hz_[i] - frequencies_hz_.front() - i * step_hz));
  if (worst_hz <= 0.01 * step_hz) return;
  context.warning(
      fmt::format("the channels are unevenly spaced, so the cube's FREQ axis is off by up to "
                  "{:.2f} of a plane; the table BEAMS has each plane's frequency",
                  worst_hz / step_hz));
}

ImageHeader ImageOutputs::header_for(const PlaneLabel& label) const {
  ImageHeader header{.observation = label.observation,
                     .beam = label.beam,
                     .history = {options_.command_line},
                     .double_precision = options_.epsilon < least_epsilon_in_floats,
                     .product = options_.data.selection.products[label.id.product],
                     .weight = label.weight};
  if (options_.planes.nterms > 1 && has_terms(label.role)) header.term = label.id.term;
  header.apparent =
      options_.has_effects() && label.role != ImageRole::psf && label.role <= ImageRole::image;
  if (label.role == ImageRole::alpha)
    std::tie(header.unit, header.type) = std::pair("", "Spectral Index");
  if (label.role == ImageRole::beam) {
    std::tie(header.unit, header.type) = std::pair("", "Beam");
    header.beam.reset();
  }
  if (label.role == ImageRole::model) {
    header.unit = "JY/PIXEL";
    header.beam.reset();
  }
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

void ImageOutputs::write_fits(const PlaneLabel& label, const HostImage& image) {
  const fs::path path = names_.image(label.id, label.role);
  const ImageHeader header = header_for(label);
  if (!names_.in_cube(label.id)) return write_fits_image(path, image, header);
  const std::span products(options_.data.selection.products);
  const auto cube =
      cubes_
          .try_emplace(path, path, image.geometry, header, frequencies_hz_,
                       label.role == ImageRole::psf ? products.first(1) : products,
                       label.role != ImageRole::model && label.role != ImageRole::beam)
          .first;
  if (cube->second.write(label.id.channel, label.id.product, image, label.beam)) cubes_.erase(cube);
}

void ImageOutputs::write_preview(const PlaneLabel& label, const HostImage& image) const {
  const Product product = options_.data.selection.products[label.id.product];
  std::string title = label.role == ImageRole::dirty ? "dirty image" : "restored image";
  if (options_.data.selection.products != std::vector{Product::i})
    title += fmt::format(" of {}", name_of(product));
  write_text_file(
      names_.image(label.id, label.role, "png"),
      encode_preview_png(image,
                         {.observation = label.observation, .title = title, .beam = label.beam}));
}

}  // namespace uvsplat
