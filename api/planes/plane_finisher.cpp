#include "api/planes/plane_finisher.hpp"

#include <cmath>
#include <limits>

#include "api/effects.hpp"
#include "engine/core/parallel.hpp"
#include "engine/imaging/restore.hpp"
#include "engine/imaging/spectral_index.hpp"

namespace uvsplat {
namespace {

HostImage blank_image(const ImageGeometry& geometry) {
  HostImage image(geometry);
  std::ranges::fill(image.pixels, std::numeric_limits<float>::quiet_NaN());
  return image;
}

/// target = keep · target + factor · source
void blend(HostImage& target, const HostImage& source, double keep, double factor) {
  parallel_blocks(target.pixels.size(), 1 << 18, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      const double value = keep * target.exact(i) + factor * source.exact(i);
      target.pixels[i] = static_cast<float>(value);
      if (!target.remainders.empty())
        target.remainders[i] = static_cast<float>(value - target.pixels[i]);
    }
  });
}

}  // namespace

PlaneFinisher::PlaneFinisher(const PlaneLayout& layout, const PlaneOptions& options, BeamRule beam,
                             PlaneSink sink)
    : layout_(layout), channels_(options.channels_out), rule_(beam), sink_(std::move(sink)) {}

std::optional<Beam> PlaneFinisher::beam_of(int channel) const {
  const auto found = beams_.find(channel);
  return found == beams_.end() ? rule_.given : found->second;
}

PlaneLabel PlaneFinisher::label_of(const SliceImager& slice, std::size_t product,
                                   ImageRole role) const {
  const int channel = slice.slice().channel;
  const double weight = slice.weight(role == ImageRole::psf ? slice.leading_product() : product);
  return {{slice.slice().interval, channel, product},
          role,
          slice.observation(),
          beam_of(channel),
          weight};
}

PlaneLabel PlaneFinisher::label_of_mean(const SliceImager& slice, std::size_t product,
                                        ImageRole role, double weight) const {
  const int interval = slice.slice().interval;
  return {{interval, mfs_channel, product},
          role,
          layout_.observation_of(interval, mfs_channel),
          beam_of(mfs_channel),
          weight};
}

void PlaneFinisher::fit(int channel, const HostImage& psf, const RunContext& context) {
  if (rule_.given) return;
  Beam& beam = beams_[channel] = fit_beam(psf, context, rule_.window);
  if (!rule_.circular) return;
  const double width_rad = std::sqrt(beam.major_rad * beam.minor_rad);
  beam = {width_rad, width_rad, 0};
}

void PlaneFinisher::emit(const PlaneLabel& label, const HostImage& image) {
  if (label.weight == 0) return sink_(label, blank_image(image.geometry));
  sink_(label, image);
  if (channels_ == 1 || label.id.channel == mfs_channel || label.role == ImageRole::image ||
      label.role == ImageRole::image_pb)
    return;
  Mean& mean = means_[{label.role, label.id.product}];
  const double before = std::exchange(mean.weight, mean.weight + label.weight);
  if (before == 0) {
    mean.image = image;
  } else {
    blend(mean.image, image, before / mean.weight, label.weight / mean.weight);
  }
}

std::optional<PlaneFinisher::Mean> PlaneFinisher::take_mean(const SliceImager& slice,
                                                            std::size_t product, ImageRole role) {
  if (channels_ == 1 || slice.slice().channel + 1 < channels_) return {};
  Mean mean = std::exchange(means_[{role, product}], {});
  mean.image.geometry = slice.imaging().geometry;
  return mean;
}

void PlaneFinisher::add_psf(const SliceImager& slice, const RunContext& context) {
  const int channel = slice.slice().channel;
  if (channel == 0) beams_.clear();
  HostImage copy;
  copy.geometry = slice.imaging().geometry;
  const HostImage& psf = slice.plan() ? slice.imaging().backend->view(
                                            *slice.psfs(slice.leading_product()).front(), copy)
                                      : copy;
  if (slice.plan()) fit(channel, psf, context);
  emit(label_of(slice, 0, ImageRole::psf), psf);
  if (const auto mean = take_mean(slice, 0, ImageRole::psf)) {
    if (mean->weight > 0) fit(mfs_channel, mean->image, context);
    emit(label_of_mean(slice, 0, ImageRole::psf, mean->weight), mean->image);
  }
}

void PlaneFinisher::add_dirty(const SliceImager& slice, bool will_clean) {
  for (std::size_t product = 0; product < slice.products(); ++product) {
    const auto emit_dirty = [&](const PlaneLabel& label, const HostImage& image) {
      emit(label, image);
      if (!will_clean) emit_corrected(label, slice, image);
    };
    HostImage copy;
    emit_dirty(label_of(slice, product, ImageRole::dirty),
               slice.imaging().backend->view(slice.residual(product), copy));
    if (const auto mean = take_mean(slice, product, ImageRole::dirty))
      emit_dirty(label_of_mean(slice, product, ImageRole::dirty, mean->weight), mean->image);
  }
}

void PlaneFinisher::emit_corrected(PlaneLabel label, const SliceImager& slice,
                                   const HostImage& image) {
  const Effects* effects = slice.imaging().effects;
  if (!effects) return;
  const std::size_t product = label.id.product;
  const std::optional<Mean> mean = label.id.channel == mfs_channel && channels_ > 1
                                       ? take_mean(slice, product, ImageRole::beam)
                                       : std::nullopt;
  const HostImage& beam = label.weight == 0 ? image : mean ? mean->image : slice.beam(product);
  label.role = ImageRole::beam;
  if (label.id.term == 0) emit(label, beam);
  HostImage corrected = image;
  for (std::size_t i = 0; i < corrected.pixels.size(); ++i) {
    corrected.pixels[i] = beam.pixels[i] >= effects->beam_limit()
                              ? image.pixels[i] / beam.pixels[i]
                              : std::numeric_limits<float>::quiet_NaN();
  }
  label.role = ImageRole::image_pb;
  emit(label, corrected);
}

void PlaneFinisher::emit_restored(PlaneLabel label, const SliceImager& slice,
                                  const HostImage& model, HostImage residual,
                                  const RunContext& context) {
  label.role = ImageRole::model;
  emit(label, model);
  label.role = ImageRole::residual;
  emit(label, residual);
  if (label.weight > 0) {
    const StageTimer timer(context, "restore");
    residual = restore(model, std::move(residual), *label.beam);
  }
  label.role = ImageRole::image;
  emit(label, residual);
  emit_corrected(label, slice, residual);
}

void PlaneFinisher::add_cleaned(SliceImager& slice, const RunContext& context) {
  Backend& backend = *slice.imaging().backend;
  for (std::size_t product = 0; product < slice.products(); ++product) {
    if (slice.imaging().terms > 1) {
      add_terms(slice, product, context);
      continue;
    }
    {
      HostImage copy;
      emit_restored(label_of(slice, product, ImageRole::image), slice,
                    backend.view(slice.model(product), copy),
                    backend.download(slice.residual(product)), context);
    }
    if (const auto model = take_mean(slice, product, ImageRole::model)) {
      emit_restored(label_of_mean(slice, product, ImageRole::image, model->weight), slice,
                    model->image, take_mean(slice, product, ImageRole::residual)->image, context);
    }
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
    emit(label, image);
  };
  std::vector<HostImage> restored(terms, HostImage(slice.imaging().geometry));
  const std::vector<double>& inverse = slice.inverse_moments(product);
  for (int term = 0; term < terms; ++term) {
    const HostImage residual = backend->download(slice.residual(product, term));
    emit_term(ImageRole::residual, term, residual);
    for (int row = 0; label.weight > 0 && row < terms; ++row)
      blend(restored[row], residual, 1, inverse[row * terms + term]);
  }
  const double faintest_jy = faintest_with_index(restored.front());
  for (int term = 0; term < terms; ++term) {
    const HostImage model = backend->download(slice.model(product, term));
    emit_term(ImageRole::model, term, model);
    if (label.weight > 0) {
      const StageTimer timer(context, "restore");
      restored[term] = restore(model, std::move(restored[term]), *label.beam);
    }
    emit_term(ImageRole::image, term, restored[term]);
    emit_corrected(label, slice, restored[term]);
  }
  emit_term(ImageRole::alpha, 0, spectral_index(restored[0], restored[1], faintest_jy));
}

}  // namespace uvsplat
