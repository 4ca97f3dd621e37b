#include "jobs/image/planes/clean_group.hpp"

#include <cmath>
#include <numeric>

#include <fmt/format.h>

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

Joining join(const CleanGroup& group, const PlaneOptions& options) {
  Joining joining{.products = group.products.size(), .channel_weights = {}};
  std::vector<double> frequencies_hz;
  for (const SliceImager* slice : group.slices) {
    joining.channel_weights.push_back(weight_of(*slice, group.products));
    frequencies_hz.push_back(gridded_in(*slice, group.products).mean_hz);
  }
  const double total =
      std::accumulate(joining.channel_weights.begin(), joining.channel_weights.end(), 0.0);
  for (double& weight : joining.channel_weights) weight /= total;
  joining.spectral_fit =
      polynomial_projection(frequencies_hz, joining.channel_weights, options.spectral_terms);
  if (options.nterms == 1) return joining;
  for (const auto& moment : psfs_of(*group.slices.front(), group.products))
    joining.psf_moments.push_back(moment.get());
  return joining;
}

std::optional<double> thermal_noise_jy(const CleanGroup& group, int terms) {
  double variance = 0;
  for (std::size_t i = 0; i < group.slices.size(); ++i) {
    for (int product = group.products.begin; product < group.products.end; ++product) {
      if (group.slices[i]->is_blank(product)) continue;
      const std::optional<double> noise_jy = group.slices[i]->slice().thermal_noise_jy[product];
      if (!noise_jy) return {};
      variance += terms * std::pow(group.set.joining.channel_weights[i] * *noise_jy, 2);
    }
  }
  return std::sqrt(variance);
}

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
  group.thermal_noise_jy = thermal_noise_jy(group, options.nterms);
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
  const int products_together = options.join_polarizations ? products : 1;
  const std::size_t slices_together = options.join_channels ? options.channels_out : 1;
  std::vector<CleanGroup> groups;
  for (std::size_t first = 0; first < slices.size(); first += slices_together) {
    for (int product = 0; product < products; product += products_together) {
      CleanGroup group{.products = {product, product + products_together}};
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

std::string describe(const CleanGroup& group, const ImagingOptions& options) {
  const PlaneOptions& planes = options.planes;
  const std::vector<Product>& products = options.data.selection.products;
  const Slice& slice = group.slices.front()->slice();
  std::vector<std::string> parts;
  if (planes.intervals_out > 1) parts.push_back(fmt::format("interval {}", slice.interval));
  if (planes.channels_out > 1 && !planes.join_channels)
    parts.push_back(fmt::format("channel {}", slice.channel));
  if (products.size() > 1 && !planes.join_polarizations)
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
                  .terms = std::max({planes.nterms, planes.spectral_terms, 1})};
  if (planes.nterms == 1) {
    list.weights = group.set.joining.channel_weights;
    for (const SliceImager* slice : group.slices)
      list.frequencies_hz.push_back(gridded_in(*slice, group.products).mean_hz);
  }
  for (const auto& [x, y, scale, flux] : components) {
    ListedSource source{x, y, ScaleProfile{scale}.gaussian_fwhm() * list.geometry.scale_rad};
    for (std::size_t plane = 0; plane < flux.size(); plane += group.products.size()) {
      const SliceImager& slice = *group.slices[source.flux_jy.size() / planes.nterms];
      const bool apparent = options.has_effects() && !slice.is_blank(0);
      const double beam =
          apparent ? std::max<double>(slice.beam(0).at(x, y), options.beam_limit) : 1;
      source.flux_jy.push_back(flux[plane] / beam);
    }
    list.sources.push_back(std::move(source));
  }
  return list;
}

std::vector<ScaleComponent> model_pixels(const CleanGroup& group, float factor) {
  const Imaging& imaging = group.slices.front()->imaging();
  const std::size_t planes = group.set.planes.size();
  std::map<std::size_t, std::vector<float>> flux_at;
  for (std::size_t plane = 0; plane < planes; ++plane) {
    HostImage copy;
    const HostImage& model = imaging.backend->view(group.set.planes[plane].model, copy);
    for (std::size_t i = 0; i < model.pixels.size(); ++i) {
      if (model.pixels[i] != 0)
        flux_at.try_emplace(i, planes).first->second[plane] = factor * model.pixels[i];
    }
  }
  std::vector<ScaleComponent> points;
  points.reserve(flux_at.size());
  const int width = imaging.geometry.width;
  for (auto& [i, flux] : flux_at)
    points.push_back(
        {static_cast<int>(i % width), static_cast<int>(i / width), 0, std::move(flux)});
  return points;
}

}  // namespace uvsplat
