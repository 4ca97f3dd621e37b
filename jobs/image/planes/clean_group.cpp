#include "jobs/image/planes/clean_group.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "compute/registry.hpp"
#include "engine/clean/averaged_channels.hpp"
#include "engine/clean/local_psf_clean.hpp"
#include "engine/clean/spectral_fit.hpp"
#include "engine/ops/scale_profile.hpp"

namespace uvsplat {
namespace {

double weight_of(const SliceImager& slice, IndexRange products) {
  double weight = 0;
  for (int product = products.begin; product < products.end; ++product)
    weight += slice.weight(product);
  return weight;
}

/// Joined products go by the PSF of the first that has samples.
const std::vector<std::shared_ptr<Image>>& psfs_of(const SliceImager& slice, IndexRange products) {
  return slice.psfs(products.size() == 1 ? products.begin : slice.leading_product());
}

/// Of some products in one slice.
GriddedBand gridded_in(const SliceImager& slice, IndexRange products) {
  return gridded_band(std::span(slice.slice().gridded).subspan(products.begin, products.size()));
}

std::vector<double> frequencies_of(const CleanGroup& group) {
  std::vector<double> frequencies_hz;
  frequencies_hz.reserve(group.slices.size());
  for (const SliceImager* slice : group.slices)
    frequencies_hz.push_back(gridded_in(*slice, group.products).mean_hz);
  return frequencies_hz;
}

/// As Joining::averaged_into. An average of blank channels alone is left out.
std::vector<int> averages_for(const CleanGroup& group, const PlaneOptions& options) {
  if (options.deconvolution_channels % options.channels_out == 0) return {};
  std::vector<int> into;
  std::int64_t last_part = -1;
  int average = -1;
  for (const SliceImager* slice : group.slices) {
    const std::int64_t part = std::int64_t{slice->slice().channel} *
                              options.deconvolution_channels / options.channels_out;
    if (std::exchange(last_part, part) != part) ++average;
    into.push_back(average);
  }
  return into;
}

/// As Joining::linked.
std::vector<int> linked_in(const CleanGroup& group, const PlaneOptions& options) {
  const std::vector<Product>& products = group.slices.front()->imaging().products;
  std::vector<int> linked;
  for (int product = 0; product < std::ssize(products); ++product) {
    if (std::ranges::count(options.linked_products, products[product]) > 0)
      linked.push_back(product);
  }
  return linked;
}

Joining join(const CleanGroup& group, const PlaneOptions& options) {
  Joining joining{.products = group.products.size(),
                  .channel_weights = {},
                  .squared = options.squared_channel_joining,
                  .linked = linked_in(group, options),
                  .averaged_into = averages_for(group, options)};
  for (const SliceImager* slice : group.slices)
    joining.channel_weights.push_back(weight_of(*slice, group.products));
  const double total =
      std::accumulate(joining.channel_weights.begin(), joining.channel_weights.end(), 0.0);
  for (double& weight : joining.channel_weights) weight /= total;
  joining.spectral_fit =
      polynomial_projection(frequencies_of(group), joining.channel_weights, options.spectral_terms);
  if (options.nterms == 1) return joining;
  for (const auto& moment : psfs_of(*group.slices.front(), group.products))
    joining.psf_moments.push_back(moment.get());
  return joining;
}

class HeldOutOfSlices final : public HeldOutSamples {
 public:
  HeldOutOfSlices(const CleanGroup& group, int terms, bool take_turns)
      : slices_(group.slices), products_(group.products), terms_(terms), take_turns_(take_turns) {}

  std::vector<double> begin(std::span<Image* const> psfs, const RunContext& context) override {
    std::vector<double> of_planes;
    auto psf = psfs.begin();
    for (SliceImager* slice : slices_) {
      ProductImageLists targets(slice->products());
      auto& moments = targets[products_.size() == 1 ? products_.begin : slice->leading_product()];
      for (int i = 0; i < 2 * terms_ - 1; ++i) moments.push_back(*psf++);
      const std::vector<double> shares = image(*slice, ImageRole::psf, targets, context);
      for (int term = 0; term < terms_; ++term)
        of_planes.insert(of_planes.end(), &shares[products_.begin], shares.data() + products_.end);
    }
    return of_planes;
  }

  void make_residuals(std::span<Image* const> residuals, const RunContext& context) override {
    auto residual = residuals.begin();
    for (SliceImager* slice : slices_) {
      ProductImageLists targets(slice->products());
      for (int i = 0; i < terms_ * products_.size(); ++i)
        targets[products_.begin + i % products_.size()].push_back(*residual++);
      image(*slice, ImageRole::residual, targets, context);
    }
  }

  void end() override {
    for (SliceImager* slice : slices_) slice->drop_held_out();
  }

 private:
  std::vector<double> image(SliceImager& slice, ImageRole role, const ProductImageLists& targets,
                            const RunContext& context) const {
    std::vector<double> shares = slice.image_held_out(role, targets, context);
    if (take_turns_) slice.rest();
    return shares;
  }

  std::vector<SliceImager*> slices_;
  IndexRange products_;
  int terms_;
  bool take_turns_;
};

void complete(CleanGroup& group, const PlaneOptions& options, bool take_turns) {
  double longest_uv = 0;
  for (SliceImager* slice : group.slices) {
    longest_uv = std::max(longest_uv, slice->plan()->extent.max_uv);
    for (int term = 0; term < options.nterms; ++term) {
      for (int product = group.products.begin; product < group.products.end; ++product) {
        group.set.planes.push_back({*psfs_of(*slice, group.products).front(),
                                    slice->residual(product, term), slice->model(product, term)});
      }
    }
  }
  if (longest_uv > 0)
    group.beam_pixels = 1 / (longest_uv * group.slices.front()->imaging().geometry.scale_rad);
  group.set.joining = join(group, options);
  group.set.noise_region = group.slices.back()->inside_beam();
  group.held_out = std::make_shared<HeldOutOfSlices>(group, options.nterms, take_turns);
  group.set.thermal_share = [&slice = *group.slices.front(), product = group.products.begin,
                             take_turns](const RunContext& context) {
    std::optional<double> share = slice.thermal_noise_jy(product, context);
    if (share)
      *share /= slice.imaging().backend->robust_noise(slice.residual(product), slice.inside_beam());
    if (take_turns) slice.rest();
    return share;
  };
  group.set.update_residuals = [slices = group.slices, products = group.products,
                                take_turns](const RunContext& context) {
    for (SliceImager* slice : slices) {
      slice->update_residuals(products, context);
      if (take_turns) slice->rest();
    }
  };
}

}  // namespace

std::vector<CleanGroup> group_for_cleaning(std::span<const std::unique_ptr<SliceImager>> slices,
                                           const PlaneOptions& options) {
  const auto products = static_cast<int>(slices.front()->products());
  const int products_together = options.joins_products() ? products : 1;
  const std::size_t slices_together = options.join_channels ? options.channels_out : 1;
  std::vector<CleanGroup> groups;
  for (std::size_t first = 0; first < slices.size(); first += slices_together) {
    for (int product = 0; product < products; product += products_together) {
      CleanGroup group{.products = {product, product + products_together}, .options = options};
      for (const auto& slice : slices.subspan(first, slices_together)) {
        if (weight_of(*slice, group.products) > 0) group.slices.push_back(slice.get());
      }
      if (group.slices.empty()) continue;
      complete(group, options, slices.size() > 1);
      groups.push_back(std::move(group));
    }
  }
  return groups;
}

std::unique_ptr<Deconvolver> make_deconvolver(const CleanGroup& group, const std::string& name) {
  Backend& backend = *group.slices.front()->imaging().backend;
  const auto make = [&] {
    return with_averaged_channels(backend, find_deconvolver(name).make(backend), group.set.joining,
                                  frequencies_of(group), group.options.spectral_terms);
  };
  std::vector<std::span<const HostImage>> psfs;
  psfs.reserve(group.slices.size());
  for (const SliceImager* slice : group.slices) psfs.emplace_back(slice->local_psfs());
  return with_local_psfs(backend, make, group.options.psf_grid, std::move(psfs));
}

std::string describe(const CleanGroup& group, const ImagingOptions& options) {
  const PlaneOptions& planes = options.planes;
  const std::vector<Product>& products = options.data.selection.products;
  const Slice& slice = group.slices.front()->slice();
  std::vector<std::string> parts;
  if (planes.intervals_out > 1) parts.push_back(fmt::format("interval {}", slice.interval));
  if (planes.channels_out > 1 && !planes.join_channels)
    parts.push_back(fmt::format("channel {}", slice.channel));
  if (products.size() > 1 && !planes.joins_products())
    parts.emplace_back(name_of(products[group.products.begin]));
  return fmt::format("{}", fmt::join(parts, ", "));
}

SourceList list_sources(const CleanGroup& group, std::span<const ScaleComponent> components,
                        const PlaneLayout& layout, const ImagingOptions& options) {
  const PlaneOptions& planes = options.planes;
  const SliceImager& first = *group.slices.front();
  std::vector<GriddedBand> channels;
  channels.reserve(group.slices.size());
  for (const SliceImager* slice : group.slices)
    channels.push_back(slice->label(0, ImageRole::model).gridded);
  const Observation observation =
      layout.observation_of(first.slice().interval, mfs_channel, gridded_band(channels));
  SourceList list{.geometry = first.imaging().geometry,
                  .centre = observation.phase_centre,
                  .reference_hz = observation.centre_frequency_hz,
                  .terms = std::max({planes.nterms, planes.spectral_terms, 1}),
                  .offset = first.imaging().offset};
  if (planes.nterms == 1) {
    list.weights = group.set.joining.channel_weights;
    list.frequencies_hz = frequencies_of(group);
  }
  for (const auto& [x, y, scale, flux] : components) {
    ListedSource source{x, y, ScaleProfile{scale}.gaussian_fwhm() * list.geometry.scale_rad};
    for (std::size_t plane = 0; plane < flux.size(); plane += group.products.size()) {
      const SliceImager& slice = *group.slices[source.flux_jy.size() / planes.nterms];
      const bool apparent = options.has_beam_image() && !slice.is_blank(0);
      const double beam =
          apparent ? std::max<double>(slice.beam(0).at(x, y), options.beam_limit) : 1;
      source.flux_jy.push_back(flux[plane] / beam);
      source.apparent_jy.push_back(flux[plane]);
    }
    list.sources.push_back(std::move(source));
  }
  return list;
}

}  // namespace uvsplat
