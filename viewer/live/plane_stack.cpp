#include "viewer/live/plane_stack.hpp"

#include <fmt/core.h>

#include "compute/registry.hpp"
#include "engine/core/host_memory.hpp"
#include "jobs/image/planes/slice_checks.hpp"
#include "viewer/live/cutting.hpp"

namespace uvsplat::live {
namespace {

/// For each plane: the PSF, and the dirty, model, residual and restored images.
constexpr int finished_images = 5;

}  // namespace

PlaneStack::PlaneStack(const Settings& settings, Backend& backend, const BeamRule& beam,
                       const RunContext& context)
    : settings_(settings),
      backend_(backend),
      layout_(settings.data->layout_within(settings.cuts, settings.planes)) {
  CutSlices cut = cut_into_slices(settings, layout_, context);
  counts_ = cut.summary.counts;
  {
    const StageTimer timer(context, "plan");
    plan_slices(std::move(cut.slices), cut.summary);
  }
  for (const auto& slice : slices_) {
    context.check_stop();
    slice->make_first_images(true, context);
    if (slices_.size() > 1) slice->rest();
  }
  change_beam(beam, context);
  for (const auto& slice : slices_) keep_dirty(*slice, cut.summary.origin);
}

void PlaneStack::plan_slices(std::vector<Slice> slices, const DataSummary& summary) {
  const Gridding& gridding = settings_.gridding;
  const GridderEntry& gridder = find_gridder(gridding.gridder);
  const Imaging imaging{&gridder,         &backend_,       gridding.geometry,
                        gridding.epsilon, gridding.kernel, settings_.planes.nterms};
  bool planned = false;
  for (Slice& slice : slices) {
    const auto& plan =
        slices_.emplace_back(std::make_unique<SliceImager>(std::move(slice), layout_, imaging))
            ->plan();
    if (!plan) continue;
    if (!gridding.force) refuse_if_absurdly_slow(gridder, *plan);
    if (!std::exchange(planned, true)) plan_ = *plan;
  }
  if (!planned) reject_taper(summary, settings_.weighting);
  check_room();
}

void PlaneStack::check_room() const {
  const PlaneOptions& planes = settings_.planes;
  const auto products = static_cast<int>(settings_.data->products());
  // Each group holds its working images from one step to the next, and may turn to several scales.
  ImagingOptions group;
  group.planes = planes;
  group.data.selection.products.resize(planes.join_polarizations ? products : 1);
  const int joined = planes.join_channels ? planes.channels_out : 1;
  const int groups = layout_.slices() / joined * (planes.join_polarizations ? 1 : products);
  const int count = layout_.slices() * products * planes.nterms;
  const ImageGeometry& geometry = settings_.gridding.geometry;
  double held_bytes =
      static_cast<double>(geometry.pixels()) * sizeof(float) * finished_images * count;
  // The samples as they were read.
  for (const SampleChunk& chunk : settings_.data->samples.data.samples)
    held_bytes += products * static_cast<double>(chunk.bytes());
  try {
    check_memory(slices_, {.host_bytes = static_cast<double>(host_memory_bytes()),
                           .images = groups * images_held(group, joined, true),
                           .waiting_bytes = held_bytes});
  } catch (const ResourceError&) {
    throw ResourceError(fmt::format(
        "the viewer holds all planes at once, and {} of {} x {} pixels do not fit the memory; ask "
        "for fewer planes or a smaller size, or use 'uvsplat image'",
        count, geometry.width, geometry.height));
  }
}

void PlaneStack::keep_dirty(const SliceImager& slice, const std::string& origin) {
  const int interval = slice.slice().interval;
  finishers_[interval].add_dirty(slice);
  check_dirty_images(slice, origin);
  for (std::size_t product = 0; product < slice.products(); ++product) {
    if (slice.is_blank(product)) continue;
    // No file has the dirty images of the higher terms, but cleaning starts from them.
    PlaneLabel label = find({interval, slice.slice().channel, product}, ImageRole::dirty)->label;
    for (label.id.term = 1; label.id.term < settings_.planes.nterms; ++label.id.term) {
      finished_[{ImageRole::dirty, label.id}] = {
          label, backend_.download(slice.residual(product, label.id.term))};
    }
  }
}

void PlaneStack::change_beam(const BeamRule& beam, const RunContext& context) {
  finishers_.clear();
  for (int interval = 0; interval < settings_.planes.intervals_out; ++interval) {
    finishers_.emplace_back(layout_, settings_.planes, beam,
                            [this](const PlaneLabel& label, const HostImage& image) {
                              finished_[{label.role, label.id}] = {label, image};
                            });
  }
  for (const auto& slice : slices_) finishers_[slice->slice().interval].add_psf(*slice, context);
  for (auto& [key, finished] : finished_)
    finished.label.beam = find(key.second, ImageRole::psf)->label.beam;
  if (cleaned_) restore(context);
}

std::vector<CleanGroup> PlaneStack::start_cleaning() {
  for (const auto& slice : slices_) {
    for (PlaneId id{slice->slice().interval, slice->slice().channel};
         id.product < slice->products(); ++id.product) {
      for (id.term = 0; id.term < settings_.planes.nterms; ++id.term) {
        backend_.clear(slice->model(id.product, id.term));
        if (slice->is_blank(id.product)) continue;
        backend_.upload(find(id, ImageRole::dirty)->image, slice->residual(id.product, id.term));
      }
    }
  }
  return group_for_cleaning(slices_, settings_.planes);
}

void PlaneStack::restore(const RunContext& context) {
  for (const auto& slice : slices_)
    finishers_[slice->slice().interval].add_cleaned(*slice, context);
  cleaned_ = true;
}

void PlaneStack::forget_cleaning() {
  std::erase_if(finished_, [](const auto& entry) { return entry.first.first > ImageRole::dirty; });
  cleaned_ = false;
}

const PlaneStack::Finished* PlaneStack::find(PlaneId plane, ImageRole role) const {
  if (role == ImageRole::psf) plane = {plane.interval, plane.channel};
  if (plane.term == alpha_term) {
    plane.term = 0;
    if (role == ImageRole::image) role = ImageRole::alpha;
  }
  const auto found = finished_.find({role, plane});
  return found == finished_.end() ? nullptr : &found->second;
}

PlaneList PlaneStack::list() const {
  return list_planes(settings_, [&](PlaneId id) {
    // Taylor terms are about the frequency of the PSF.
    const ImageRole role = settings_.planes.nterms > 1 ? ImageRole::psf : ImageRole::dirty;
    return finished_.at({role, {id.interval, id.channel, role == ImageRole::psf ? 0 : id.product}})
        .label.observation;
  });
}

void PlaneStack::emit(const PlaneSink& sink) const {
  for (const auto& [key, finished] : finished_) {
    if (key.first != ImageRole::dirty || key.second.term == 0) sink(finished.label, finished.image);
  }
}

std::vector<SliceImager*> PlaneStack::slices_in(PlaneId plane) const {
  std::vector<SliceImager*> found;
  for (const auto& slice : slices_) {
    if (slice->slice().interval == plane.interval && !slice->is_blank(plane.product) &&
        (plane.channel == mfs_channel || slice->slice().channel == plane.channel))
      found.push_back(slice.get());
  }
  return found;
}

SampleSet PlaneStack::samples(PlaneId plane) const {
  SampleSet all;
  for (const SliceImager* slice : slices_in(plane))
    std::ranges::copy(slice->slice().products[plane.product], std::back_inserter(all));
  return all;
}

ChunkValues PlaneStack::predict(PlaneId plane, const Image& image, const RunContext& context) {
  ChunkValues all;
  for (SliceImager* slice : slices_in(plane)) {
    std::ranges::move(slice->predict(plane.product, image, context), std::back_inserter(all));
    slice->rest();
  }
  return all;
}

ChunkValues PlaneStack::predict_model(PlaneId plane, const RunContext& context) {
  ChunkValues all;
  for (SliceImager* slice : slices_in(plane)) {
    const SampleSet& chunks = slice->slice().products[plane.product];
    const double centre_hz = slice->observation().centre_frequency_hz;
    // Horner's rule, from the highest Taylor term down.
    ChunkValues sum;
    for (int term = settings_.planes.nterms - 1; term >= 0; --term) {
      ChunkValues values =
          slice->predict(plane.product, slice->model(plane.product, term), context);
      for (std::size_t c = 0; c < sum.size(); ++c) {
        for (std::size_t i = 0; i < sum[c].size(); ++i) {
          const double hz = chunks[c].frequency_hz[i % chunks[c].channels()];
          values[c][i] += static_cast<float>(hz / centre_hz - 1) * sum[c][i];
        }
      }
      sum = std::move(values);
    }
    std::ranges::move(sum, std::back_inserter(all));
    slice->rest();
  }
  return all;
}

}  // namespace uvsplat::live
