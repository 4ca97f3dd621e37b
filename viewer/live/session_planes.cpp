#include "viewer/live/session_planes.hpp"

#include <fmt/core.h>

#include "engine/gpu/device_error.hpp"

namespace uvsplat::live {

SessionPlanes::SessionPlanes(const StoredSamples& samples)
    : session_(samples, std::bind_front(&SessionPlanes::take, this)) {}

void SessionPlanes::take(const PlaneLabel& label, const HostImage& image) {
  Finished& finished = finished_[{label.role, label.id}];
  finished.label = label;
  if (!finished.image || finished.image->pixels != image.pixels)
    finished = {label, std::make_shared<HostImage>(image)};
}

void SessionPlanes::restart(const SharedModel& start) {
  session_.restart_cleaning({start, start ? &start->pixels : nullptr});
}

void SessionPlanes::image(const ImagingOptions& options, const SharedModel& start,
                          const RunContext& context) {
  session_.update(options);
  restart(start);
  if (session_.stage() == ImagingSession::Stage::open) finished_.clear();
  try {
    session_.catch_up(context);
  } catch (const DeviceError&) {
    throw;
  } catch (const ResourceError& error) {
    if (!options.has_planes()) throw;
    throw ResourceError(fmt::format(
        "{}. The viewer holds all planes at once, and 'uvsplat image' takes them in turns",
        error.what()));
  }
}

PlaneList SessionPlanes::list() const {
  const ImagingOptions& options = session_.options();
  return list_planes(options, [&](PlaneId id) {
    // Taylor terms are about the frequency of the PSF.
    const ImageRole role = options.planes.nterms > 1 ? ImageRole::psf : ImageRole::dirty;
    return finished_.at({role, {id.interval, id.channel, role == ImageRole::psf ? 0 : id.product}})
        .label.observation;
  });
}

SharedPlane SessionPlanes::plane(PlaneId id, ImageRole role) {
  if (role == ImageRole::psf) id = {id.interval, id.channel};
  if (id.term == alpha_term) {
    id.term = 0;
    if (role >= ImageRole::image && session_.cleaner()) role = ImageRole::alpha;
  }
  const bool of_clean = role >= ImageRole::model && role <= ImageRole::alpha;
  const auto found = finished_.find({role, id});
  if (found == finished_.end() || (of_clean && !session_.cleaner())) return nullptr;
  SharedPlane plane = found->second.shown.lock();
  if (!plane)
    found->second.shown = plane = plane_of(found->second.image, noise_in_beam(found->second));
  return plane;
}

/// An apparent image fades outside the primary beam's limit, and would seem quieter than it is.
std::optional<double> SessionPlanes::noise_in_beam(const Finished& finished) const {
  const auto [interval, channel, product, term, cell] = finished.label.id;
  const ImageRole role = finished.label.role;
  const auto primary = finished_.find({ImageRole::beam, {interval, channel, product}});
  if (primary == finished_.end() ||
      (role != ImageRole::dirty && role != ImageRole::residual && role != ImageRole::image))
    return {};
  HostImage inside = *finished.image;
  for (std::size_t i = 0; i < inside.pixels.size(); ++i) {
    if (primary->second.image->pixels[i] < session_.options().beam_limit)
      inside.pixels[i] = std::numeric_limits<float>::quiet_NaN();
  }
  return measure_levels(inside).noise;
}

const std::optional<Beam>& SessionPlanes::beam(PlaneId id) const {
  return finished_.at({ImageRole::psf, {id.interval, id.channel}}).label.beam;
}

ChannelEdges SessionPlanes::band(PlaneId id) const {
  return session_.layout().edges_of(id.channel);
}

SharedImage SessionPlanes::best_image(PlaneId id, bool corrected) const {
  const ImageRole role = corrected            ? ImageRole::image_pb
                         : session_.cleaner() ? ImageRole::image
                                              : ImageRole::dirty;
  const auto found = finished_.find({role, id});
  return found == finished_.end() ? nullptr : found->second.image;
}

Cube SessionPlanes::cube(PlaneId id, bool corrected) const {
  const Observation& whole = session_.layout().observation();
  Cube made{{}, whole.line, whole.spectral_frame};
  for (id.channel = 0; id.channel < session_.options().planes.channels_out; ++id.channel) {
    const PlaneLabel& label = finished_.at({ImageRole::dirty, id}).label;
    made.channels.push_back({best_image(id, corrected), best_image(id, false), beam(id),
                             label.observation.centre_frequency_hz, label.band});
  }
  return made;
}

std::vector<SliceImager*> SessionPlanes::slices_in(PlaneId id) const {
  std::vector<SliceImager*> found;
  for (const auto& slice : session_.slices()) {
    if (slice->slice().interval == id.interval && !slice->is_blank(id.product) &&
        (id.channel == mfs_channel || slice->slice().channel == id.channel))
      found.push_back(slice.get());
  }
  return found;
}

const SampleSet& SessionPlanes::samples(PlaneId id, const RunContext& context) {
  gathered_.clear();
  const std::vector<SliceImager*> slices = slices_in(id);
  if (slices.size() == 1 && !slices.front()->slice().cache)
    return slices.front()->slice().products[id.product];
  for (const SliceImager* slice : slices) {
    slice->slice().for_each_part(
        [&](const std::vector<SampleSet>& part) {
          if (total_weight(part[id.product]) > 0)
            std::ranges::copy(part[id.product], std::back_inserter(gathered_));
        },
        context);
  }
  return gathered_;
}

ChunkValues SessionPlanes::from_each_slice(
    PlaneId id, const std::function<ChunkValues(SliceImager&)>& predict) {
  ChunkValues all;
  for (SliceImager* slice : slices_in(id)) {
    std::ranges::move(predict(*slice), std::back_inserter(all));
    if (session_.slices().size() > 1) slice->rest();
  }
  return all;
}

ChunkValues SessionPlanes::predict(PlaneId id, const HostImage& image, const RunContext& context) {
  Backend& backend = *session_.slices().front()->imaging().backend;
  const auto uploaded = backend.make_image(image.geometry);
  backend.upload(image, *uploaded);
  return from_each_slice(
      id, [&](SliceImager& slice) { return slice.predict(id.product, {uploaded.get()}, context); });
}

ChunkValues SessionPlanes::predict_model(PlaneId id, const RunContext& context) {
  return from_each_slice(id, [&](SliceImager& slice) {
    std::vector<Image*> terms(slice.imaging().terms);
    for (int term = 0; term < slice.imaging().terms; ++term)
      terms[term] = &slice.model(id.product, term);
    return slice.predict(id.product, terms, context);
  });
}

}  // namespace uvsplat::live
