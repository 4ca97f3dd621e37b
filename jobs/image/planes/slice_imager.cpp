#include "jobs/image/planes/slice_imager.hpp"

#include "engine/clean/taylor_terms.hpp"
#include "engine/core/parallel.hpp"
#include "jobs/image/effects.hpp"
#include "jobs/image/ranks/shared_images.hpp"

namespace uvsplat {
namespace {

/// A major cycle that the leader calls for. With no products, there are no more.
struct Order {
  int channel = 0;
  IndexRange products;
  std::optional<ImageRole> held_out;  ///< Such images of the held-out samples take its place.
  bool scatter = false;               ///< Or the first product's scatter does.
};

}  // namespace

SliceImager::SliceImager(Slice slice, const PlaneLayout& layout, Imaging imaging, Team& team)
    : slice_(std::move(slice)),
      layout_(&layout),
      imaging_(std::move(imaging)),
      team_(team),
      products_(slice_.imaged_sets()) {
  imaging_.keeps_hands = slice_.keeps_hands;
  for (std::size_t product = 0; product < products(); ++product) {
    if (!is_blank(product)) imaged_.push_back(product);
  }
  observation_ = label(0, ImageRole::psf).observation;
  for (const std::size_t product : imaged_) {
    const ProductSummary& summary = slice_.summaries[product];
    if (imaging_.terms > 1) {
      check_terms(imaging_.terms, layout.count_channels(summary.weight_at_hz));
      products_[product].inverse_moments = inverse_moment_matrix(
          summary.weight_at_hz, observation_.centre_frequency_hz, imaging_.terms);
    }
    const std::uint64_t most = std::max(extent_.count, summary.extent.count);
    (extent_ += summary.extent).count = most;
  }
  plan_parts();
}

PlaneLabel SliceImager::label(std::size_t product, ImageRole role) const {
  const bool is_series = imaging_.terms > 1 && role != ImageRole::dirty && role != ImageRole::beam;
  const bool is_psf = role == ImageRole::psf;
  PlaneLabel made = label_plane(*layout_, {slice_.interval, slice_.channel, product}, role,
                                slice_.gridded[is_psf || is_series ? leading_product() : product]);
  made.weight = weight(is_psf ? leading_product() : product);
  return made;
}

void SliceImager::plan_parts() {
  if (imaged_.empty()) return;
  const auto adopt = [&](const PartOperators& part, double bytes) {
    method_ = part.method();
    method_.make = nullptr;
    part_bytes_ = bytes;
    part_samples_ = part.request().extent.count;
    return !part.is_empty();
  };
  imaging_.band_hz = slice_.cache ? slice_.cache->frequencies_hz() : std::vector<double>();
  if (slice_.cache) {
    Slice first;
    for (const SampleCache::Part part : slice_.cache->parts(slice_.part_bytes)) {
      slice_.cache->load(part, first.products);
      if (adopt({first.products, extent_, imaging_, 0}, first.bytes())) break;
    }
  } else {
    adopt(resident_.emplace(slice_.products, extent_, imaging_, observation_.centre_frequency_hz),
          slice_.bytes());
  }
  if (part_samples_ == 0) {
    // The leader reports a plan even if the others have all the samples.
    const MethodPlan others = choose_method({.gridder = imaging_.gridder,
                                             .backend = imaging_.backend,
                                             .geometry = imaging_.geometry,
                                             .epsilon = imaging_.epsilon,
                                             .kernel = imaging_.kernel,
                                             .extent = extent_});
    std::tie(method_.grid, method_.description, method_.stack) =
        std::tie(others.grid, others.description, others.stack);
  }
  plan_ = method_.grid;
  // A method may grid some other image first.
  std::tie(plan_->geometry, plan_->extent) = std::tie(imaging_.geometry, extent_);
}

void SliceImager::stream(const std::shared_ptr<ScratchFile>& file, double part_bytes) {
  resident_.reset();
  // Each part is prepared anew for one prediction and one image.
  imaging_.workload.passes = std::min(imaging_.workload.passes, 2);
  slice_.move_to_cache(file, part_bytes);
  plan_parts();
}

void SliceImager::hold_in_memory() {
  if (!slice_.cache) return;
  slice_.move_to_memory();
  plan_parts();
}

bool SliceImager::reload(const Slice& fresh, const PlaneLayout& layout, const RunContext& context) {
  if (!resident_ || fresh.cache) return false;
  SampleSet& own = slice_.products.front();
  const SampleSet& wanted = fresh.products.front();
  const auto is_kept = [](float weight) -> char { return weight > 0 ? 1 : 0; };
  if (prepared_.empty()) {
    resident_->prepare(context);
    prepared_.resize(own.size());
    parallel_for(own.size(), [&](std::size_t i) {
      prepared_[i].resize(own[i].size());
      std::ranges::transform(own[i].weight, prepared_[i].begin(), is_kept);
    });
  }
  std::vector<char> covered(own.size());
  parallel_for(own.size(), [&](std::size_t i) {
    covered[i] = std::ranges::equal(wanted[i].weight, prepared_[i], std::less_equal(), is_kept);
  });
  if (std::ranges::count(covered, 0) > 0) return false;

  parallel_for(own.size(), [&](std::size_t i) {
    std::ranges::copy(wanted[i].value, own[i].value.begin());
    std::ranges::copy(wanted[i].remainder, own[i].remainder.begin());
    std::ranges::copy(wanted[i].weight, own[i].weight.begin());
  });
  slice_.summaries = fresh.summaries;
  slice_.gridded = fresh.gridded;
  layout_ = &layout;
  observation_ = label(0, ImageRole::psf).observation;
  plan_->extent = extent_ = fresh.summaries.front().extent;
  held_out_.reset();
  forget_models();
  resident_->reload(context);
  return true;
}

void SliceImager::keep_dirty_images() {
  for (ProductImages& product : products_) {
    product.dirty = make_images(imaging_.terms);
    for (int term = 0; term < imaging_.terms; ++term)
      imaging_.backend->copy(*product.residuals[term], *product.dirty[term]);
  }
}

void SliceImager::forget_models() {
  for (ProductImages& product : products_) {
    product.models.clear();
    if (!product.dirty.empty()) product.residuals = std::exchange(product.dirty, {});
  }
}

SliceImager::Images SliceImager::make_images(std::size_t count) const {
  Images images(count);
  for (auto& image : images) image = imaging_.backend->make_image(imaging_.geometry);
  return images;
}

Image& SliceImager::model(std::size_t product, int term) {
  Images& models = products_[product].models;
  if (models.empty()) models = make_images(imaging_.terms);
  return *models[term];
}

ProductImageLists SliceImager::list(Images ProductImages::* kind, IndexRange wanted) const {
  ProductImageLists lists(products());
  for (int product = wanted.begin; product < wanted.end; ++product) {
    if (is_blank(product)) continue;
    for (const auto& image : products_[product].*kind) lists[product].push_back(image.get());
  }
  return lists;
}

void SliceImager::for_each_part(const std::function<void(PartOperators&)>& visit,
                                const RunContext& context, bool changes) {
  const auto take = [&](PartOperators& part) {
    part.flatten_with(flattenings_);
    if (!part.is_empty()) visit(part);
  };
  if (resident_) return take(*resident_);
  slice_.work_on_parts(
      [&](std::vector<SampleSet>& samples) {
        PartOperators part(samples, extent_, imaging_, observation_.centre_frequency_hz);
        take(part);
      },
      context, changes);
}

void SliceImager::sum_parts(const ProductImageLists& targets, const PartWork& work,
                            const RunContext& context) {
  if (resident_ && team_.size() == 1)
    return for_each_part([&](PartOperators& part) { work(part, targets); }, context);
  Backend& backend = *imaging_.backend;
  Images held;
  ProductImageLists shares(products());
  for (std::size_t product = 0; product < products(); ++product) {
    for (Image* target : targets[product]) {
      backend.clear(*target);
      shares[product].push_back(held.emplace_back(backend.make_image(imaging_.geometry)).get());
    }
  }
  for_each_part(
      [&](PartOperators& part) {
        work(part, shares);
        for (const std::size_t product : imaged_) {
          for (std::size_t i = 0; part.weight(product) > 0 && i < targets[product].size(); ++i) {
            backend.apply(PixelOperation::add, *targets[product][i], *shares[product][i],
                          part.weight(product) / weight(product));
          }
        }
      },
      context);
  for (const std::vector<Image*>& images : targets) {
    for (Image* image : images) sum_to_leader(team_, backend, *image);
  }
}

void SliceImager::update_residuals(IndexRange products, const RunContext& context) {
  Order order{slice_.channel, products};
  team_.broadcast(bytes_of(order));
  run_major_cycle(products, context);
}

std::vector<double> SliceImager::image_held_out(ImageRole role, const ProductImageLists& targets,
                                                const RunContext& context) {
  Order order{slice_.channel, {}, role};
  for (int product = 0; product < std::ssize(targets); ++product) {
    if (!targets[product].empty()) order.products = hull(order.products, {product, product + 1});
  }
  team_.broadcast(bytes_of(order));
  run_held_out(role, targets, context);
  std::vector<double> shares(products());
  for (const std::size_t product : imaged_)
    shares[product] = held_out_->weight(product) / weight(product);
  return shares;
}

void SliceImager::run_held_out(ImageRole role, const ProductImageLists& targets,
                               const RunContext& context) {
  if (!held_out_) {
    const StageTimer timer(context, "prepare");
    held_out_.emplace(slice_, extent_, imaging_, observation_.centre_frequency_hz, team_, context);
  }
  Backend& backend = *imaging_.backend;
  PartOperators& part = held_out_->operators();
  part.flatten_with(flattenings_);
  ProductImageLists models(products());
  for (const std::size_t product : imaged_) {
    if (targets[product].empty() || role == ImageRole::psf) continue;
    for (int term = 0; term < imaging_.terms; ++term)
      broadcast(team_, backend, *models[product].emplace_back(&model(product, term)));
  }
  if (!part.is_empty()) {
    role == ImageRole::psf ? part.make_psfs(targets, context)
                           : part.make_residuals(models, targets, context);
  }
  for (std::size_t product = 0; team_.size() > 1 && product < products(); ++product) {
    const double share = part.weight(product) / std::max(held_out_->weight(product), 1e-300);
    for (Image* image : targets[product]) {
      backend.apply(PixelOperation::assign, *image, *image, share);
      sum_to_leader(team_, backend, *image);
    }
  }
}

void SliceImager::follow(std::span<const std::unique_ptr<SliceImager>> slices,
                         const RunContext& context) {
  Team& team = slices.front()->team_;
  for (Order order; team.broadcast(bytes_of(order)), !order.products.empty();) {
    SliceImager& slice = *slices[order.channel - slices.front()->slice_.channel];
    if (order.held_out) {
      const int terms = slice.imaging_.terms;
      Images held;
      ProductImageLists targets(slice.products());
      for (int product = order.products.begin; product < order.products.end; ++product) {
        for (const auto& image :
             slice.make_images(order.held_out == ImageRole::psf ? 2 * terms - 1 : terms))
          targets[product].push_back(held.emplace_back(image).get());
      }
      slice.run_held_out(*order.held_out, targets, context);
    } else if (order.scatter) {
      slice.sum_scatter(order.products.begin, context);
    } else {
      slice.run_major_cycle(order.products, context);
    }
    if (slices.size() > 1) slice.rest();
  }
}

void SliceImager::dismiss(Team& team) {
  Order none;
  team.broadcast(bytes_of(none));
}

void SliceImager::run_major_cycle(IndexRange wanted, const RunContext& context) {
  for (int product = wanted.begin; product < wanted.end; ++product) {
    for (int term = 0; term < imaging_.terms; ++term) {
      // Joined cleaning has used a blank product's residuals as working space.
      if (is_blank(product)) imaging_.backend->clear(residual(product, term));
      if (!is_blank(product)) broadcast(team_, *imaging_.backend, model(product, term));
    }
  }
  if (!plan_) return;
  const ProductImageLists models = list(&ProductImages::models, wanted);
  sum_parts(
      list(&ProductImages::residuals, wanted),
      [&](PartOperators& part, const auto& images) {
        part.make_residuals(models, images, context);
      },
      context);
}

std::vector<BulkVector<Complex>> SliceImager::predict(std::size_t product,
                                                      const std::vector<Image*>& terms,
                                                      const RunContext& context) {
  std::vector<BulkVector<Complex>> values;
  for_each_part(
      [&](PartOperators& part) {
        if (part.weight(product) > 0)
          std::ranges::move(part.predict(product, terms, context), std::back_inserter(values));
      },
      context);
  return values;
}

void SliceImager::visit_residuals(std::size_t product, const ResidualVisitor& visit,
                                  const RunContext& context) {
  std::vector<Image*> terms(imaging_.terms);
  for (int term = 0; term < imaging_.terms; ++term) terms[term] = &model(product, term);
  for_each_part(
      [&](PartOperators& part) {
        if (part.weight(product) == 0) return;
        const Values residuals = part.residuals(product, terms, context);
        visit(part.samples(), {residuals, part.samples()[product]});
      },
      context);
}

Scatter SliceImager::sum_scatter(std::size_t product, const RunContext& context) {
  for (int term = 0; term < imaging_.terms; ++term)
    broadcast(team_, *imaging_.backend, model(product, term));
  Scatter own;
  visit_residuals(
      product,
      [&](const std::vector<SampleSet>& sets, const HostValues<float>& residuals) {
        own += measure_scatter(sets[product], residuals);
      },
      context);
  Scatter all;
  for (const Scatter& part : gather_all(team_, std::vector{own})) all += part;
  return all;
}

std::optional<double> SliceImager::thermal_noise_jy(std::size_t product,
                                                    const RunContext& context) {
  if (is_blank(product)) return {};
  Order order{slice_.channel, {static_cast<int>(product), static_cast<int>(product) + 1}, {}, true};
  team_.broadcast(bytes_of(order));
  const std::optional<double> noise_jy = sum_scatter(product, context).noise_jy();
  if (!noise_jy || !imaging_.effects) return noise_jy;
  return *noise_jy * std::sqrt(flattening(product).adjoint_factor);
}

void SliceImager::change_samples(const SetVisitor& change, const RunContext& context) {
  held_out_.reset();
  slice_.work_on_parts(change, context, true);
  summarise(slice_, context, team_);
  if (resident_) resident_->reload(context);
}

void SliceImager::rest() {
  if (held_out_) held_out_->operators().rest();
  if (resident_) resident_->rest();
}

void SliceImager::finish() {
  held_out_.reset();
  resident_.reset();
  slice_.products.clear();
  slice_.cache.reset();
  // The facets' own model is yet to be made from them.
  if (!imaging_.effects || !imaging_.effects->facets()) flattenings_.clear();
  local_psfs_.clear();
  for (ProductImages& product : products_) product.psfs.clear();
}

}  // namespace uvsplat
