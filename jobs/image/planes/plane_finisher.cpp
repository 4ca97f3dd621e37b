#include "jobs/image/planes/plane_finisher.hpp"

#include <limits>

#include "engine/clean/blend.hpp"
#include "engine/clean/restore.hpp"
#include "engine/clean/spectral_index.hpp"
#include "jobs/image/effects.hpp"

namespace uvsplat {
namespace {

HostImage restored(const PlaneLabel& label, const HostImage& model, HostImage residual,
                   const RunContext& context) {
  if (label.weight == 0 || !label.beam) return residual;
  const StageTimer timer(context, "restore");
  return restore(model, std::move(residual), *label.beam);
}

}  // namespace

HostImage blank_image(const ImageGeometry& geometry) {
  HostImage image(geometry);
  std::ranges::fill(image.pixels, std::numeric_limits<float>::quiet_NaN());
  return image;
}

HostImage divided_by_beam(const HostImage& image, const HostImage& beam, double beam_limit) {
  HostImage corrected = image;
  for (std::size_t i = 0; i < corrected.pixels.size(); ++i) {
    corrected.pixels[i] = beam.pixels[i] >= beam_limit ? image.pixels[i] / beam.pixels[i]
                                                       : std::numeric_limits<float>::quiet_NaN();
  }
  return corrected;
}

PlaneFinisher::PlaneFinisher(const PlaneLayout& layout, const PlaneOptions& options,
                             RestoreOptions restoring, PlaneSink sink, Finishing finishing)
    : layout_(layout),
      channels_(options.channels_out),
      restoring_(std::move(restoring)),
      sink_(std::move(sink)),
      finishing_(std::move(finishing)) {
  if (!finishing_.polarised_from.empty())
    polarised_.emplace(finishing_.polarised_from, finishing_.beam_limit, sink_);
}

std::optional<Beam> PlaneFinisher::beam_of(PlaneId id) const {
  const auto found = beams_.find({id.interval, id.channel});
  return found == beams_.end() ? restoring_.beam : found->second;
}

PlaneLabel PlaneFinisher::label_of(const SliceImager& slice, std::size_t product,
                                   ImageRole role) const {
  PlaneLabel label = slice.label(product, role);
  label.beam = beam_of(label.id);
  return label;
}

void PlaneFinisher::fit(PlaneId id, const HostImage& psf, double longest_uv,
                        const RunContext& context) {
  if (restoring_.beam) return;
  beams_[{id.interval, id.channel}] =
      fit_beam(psf, context,
               {.window = restoring_.beam_fitting_size ? BeamWindow::wide : restoring_.beam_window,
                .box_beams = restoring_.beam_fitting_size.value_or(default_box_beams),
                .fringe_rad = longest_uv > 0 ? 1 / longest_uv : 0,
                .with_negatives = restoring_.fits_negatives.value_or(true),
                .round = restoring_.circular_beam});
}

void PlaneFinisher::hand_over(const PlaneLabel& label, const HostImage& image) {
  const HostImage blank = label.weight == 0 ? blank_image(image.geometry) : HostImage();
  const HostImage& shown = label.weight == 0 ? blank : image;
  if (!finishing_.cubes || finishing_.cubes->passes(label, shown)) pass_on(label, shown);
}

void PlaneFinisher::pass_on(const PlaneLabel& label, const HostImage& image) {
  sink_(label, image);
  if (polarised_) polarised_->take(label, image);
}

void PlaneFinisher::finish_cubes(const RunContext& context) {
  if (finishing_.cubes)
    finishing_.cubes->finish(std::bind_front(&PlaneFinisher::pass_on, this), context);
}

void PlaneFinisher::adopt(const RunContext& context, const PlaneLabel& label,
                          const HostImage& image) {
  if (label.id.cell) return sink_(label, label.weight == 0 ? blank_image(image.geometry) : image);
  hand_over(label, image);
  // These two are made from the other means, with the means' own beams.
  if (channels_ == 1 || !finishing_.averages || label.role == ImageRole::image ||
      label.role == ImageRole::image_pb)
    return;
  const MeanKey key{label.id.interval, label.role, label.id.product};
  Mean& mean = means_[key];
  if (mean.channels.contains(label.id.channel)) mean = {};
  mean.channels[label.id.channel] = label.gridded;
  const double before = std::exchange(mean.weight, mean.weight + label.weight);
  if (before == 0) {
    mean.image = image;
  } else if (label.weight > 0) {
    blend(mean.image, image, before / mean.weight, label.weight / mean.weight);
  }
  if (std::ssize(mean.channels) == channels_) finish_mean(key, context);
}

void PlaneFinisher::finish_mean(const MeanKey& key, const RunContext& context) {
  const auto [interval, role, product] = key;
  const PlaneId id{interval, mfs_channel, product};
  const auto own = [&](ImageRole other) { return MeanKey{id.interval, other, id.product}; };
  const auto take = [&](ImageRole other) {
    return std::move(means_.extract(own(other)).mapped().image);
  };
  const double weight = means_.at(key).weight;
  std::vector<GriddedBand> channels;
  for (const auto& [channel, gridded] : means_.at(key).channels) channels.push_back(gridded);
  HostImage image = take(role);
  if (role == ImageRole::psf && weight > 0) fit(id, image, 0, context);
  PlaneLabel label = label_plane(layout_, id, role, gridded_band(channels));
  label.beam = beam_of(id);
  label.weight = weight;
  hand_over(label, image);
  if (role == ImageRole::residual) {
    label.role = ImageRole::image;
    image = restored(label, take(ImageRole::model), std::move(image), context);
    hand_over(label, image);
  }
  const ImageRole last = finishing_.cleans ? ImageRole::image : ImageRole::dirty;
  if (role == ImageRole::beam) {
    label.role = ImageRole::image_pb;
    hand_over(label, divided_by_beam(take(last), image, finishing_.beam_limit));
  } else if (role == ImageRole::model || (label.role == last && finishing_.beam_limit > 0)) {
    means_[own(label.role)] = {std::move(image)};
  }
}

void PlaneFinisher::add_psf(const SliceImager& slice, const RunContext& context) {
  HostImage copy;
  copy.geometry = slice.imaging().geometry;
  const HostImage& psf = slice.plan() ? slice.imaging().backend->view(
                                            *slice.psfs(slice.leading_product()).front(), copy)
                                      : copy;
  if (slice.plan())
    fit({slice.slice().interval, slice.slice().channel}, psf, slice.plan()->extent.max_uv, context);
  PlaneLabel label = label_of(slice, 0, ImageRole::psf);
  adopt(context, label, psf);
  for (int cell = 0; cell < std::ssize(slice.local_psfs()); ++cell) {
    label.id.cell = cell;
    adopt(context, label, slice.local_psfs()[cell]);
  }
}

void PlaneFinisher::add_dirty(const SliceImager& slice, const RunContext& context) {
  for (std::size_t product = 0; product < slice.products(); ++product) {
    PlaneLabel label = label_of(slice, product, ImageRole::dirty);
    for (; label.id.term < (finishing_.dirty_terms ? slice.imaging().terms : 1); ++label.id.term) {
      HostImage copy;
      const HostImage& dirty =
          slice.imaging().backend->view(slice.dirty(product, label.id.term), copy);
      adopt(context, label, dirty);
      if (!finishing_.cleans) add_corrected(label, slice, dirty, context);
    }
  }
}

void PlaneFinisher::add_corrected(PlaneLabel label, const SliceImager& slice,
                                  const HostImage& image, const RunContext& context) {
  if (finishing_.beam_limit == 0) return;
  const HostImage& beam = label.weight == 0 ? image : slice.beam(label.id.product);
  if (label.id.term == 0) adopt(context, label_of(slice, label.id.product, ImageRole::beam), beam);
  label.role = ImageRole::image_pb;
  adopt(context, label, divided_by_beam(image, beam, finishing_.beam_limit));
}

void PlaneFinisher::add_part(PlaneLabel label, const SliceImager& slice, const HostImage& image,
                             const RunContext& context) {
  adopt(context, label, image);
  if (!finishing_.true_fluxes) return;
  const std::size_t product = label.id.product;
  const HostImage& beam = label.weight == 0 ? image : slice.beam(product);
  if (std::exchange(label.role, ImageRole::residual_pb) == ImageRole::residual)
    return adopt(context, label, divided_by_beam(image, beam, finishing_.beam_limit));
  // A model has no blanks, since it is there to be predicted.
  HostImage sky = image;
  const auto least = static_cast<float>(finishing_.beam_limit);
  std::ranges::transform(image.pixels, beam.pixels, sky.pixels.begin(),
                         [&](float flux, float seen) { return flux / std::max(seen, least); });
  label.role = ImageRole::model_pb;
  adopt(context, label, sky);
  const Imaging& imaging = slice.imaging();
  if (!imaging.effects || !imaging.effects->facets()) return;
  if (label.weight > 0) {
    HostImage copy;
    std::ranges::transform(image.pixels,
                           imaging.backend->view(*slice.flattening(product).screen, copy).pixels,
                           sky.pixels.begin(), std::multiplies());
  }
  label.role = ImageRole::model_fpb;
  adopt(context, label, sky);
}

void PlaneFinisher::add_cleaned(SliceImager& slice, const RunContext& context) {
  Backend& backend = *slice.imaging().backend;
  for (std::size_t product = 0; product < slice.products(); ++product) {
    if (slice.imaging().terms > 1) {
      add_terms(slice, product, context);
      continue;
    }
    HostImage copy;
    const HostImage& model = backend.view(slice.model(product), copy);
    HostImage image = backend.download(slice.residual(product));
    add_part(label_of(slice, product, ImageRole::model), slice, model, context);
    add_part(label_of(slice, product, ImageRole::residual), slice, image, context);
    const PlaneLabel label = label_of(slice, product, ImageRole::image);
    image = restored(label, model, std::move(image), context);
    adopt(context, label, image);
    add_corrected(label, slice, image, context);
  }
}

/// Residuals are written with their Taylor weights, as CASA writes them. The restored images need
/// them as coefficients of a spectrum, which the inverse of the moments' matrix gives.
void PlaneFinisher::add_terms(SliceImager& slice, std::size_t product, const RunContext& context) {
  Backend* backend = slice.imaging().backend;
  const int terms = slice.imaging().terms;
  PlaneLabel label = label_of(slice, product, ImageRole::image);
  const auto emit_term = [&](ImageRole role, int term, const HostImage& image) {
    std::tie(label.role, label.id.term) = std::tie(role, term);
    if (role == ImageRole::model || role == ImageRole::residual)
      return add_part(label, slice, image, context);
    adopt(context, label, image);
  };
  std::vector<HostImage> images(terms);
  for (int term = 0; term < terms; ++term)
    emit_term(ImageRole::residual, term,
              images[term] = backend->download(slice.residual(product, term)));
  const bool has_beam = finishing_.beam_limit > 0 && label.weight > 0;
  const double noise_jy = noise_within_beam(
      images.front(), has_beam ? &slice.beam(product) : nullptr, finishing_.beam_limit);
  const InverseMoments inverse(slice.inverse_moments(product), slice.beam_moments(product));
  if (label.weight > 0) to_coefficients(images, inverse);
  const double faintest_jy = faintest_with_index(images.front());
  for (int term = 0; term < terms; ++term) {
    const HostImage model = backend->download(slice.model(product, term));
    emit_term(ImageRole::model, term, model);
    images[term] = restored(label, model, std::move(images[term]), context);
    emit_term(ImageRole::image, term, images[term]);
    add_corrected(label, slice, images[term], context);
  }
  HostImage index = spectral_index(images[0], images[1], faintest_jy);
  emit_term(ImageRole::alpha, 0, index);
  if (label.weight > 0)
    index = spectral_index_error(images[0], std::move(index), inverse, noise_jy);
  emit_term(ImageRole::alpha_error, 0, index);
}

}  // namespace uvsplat
