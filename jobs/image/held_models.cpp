#include "jobs/image/held_models.hpp"

#include <cmath>
#include <utility>

#include "engine/clean/blend.hpp"

namespace uvsplat {
namespace {

/// How much of a Taylor term goes into a lower one when the reference frequency is multiplied by
/// `ratio`: the old variable is then ratio · x + ratio − 1.
double share_of_term(int term, int lower, double ratio) {
  double share = std::pow(ratio, lower) * std::pow(ratio - 1, term - lower);
  for (int i = 0; i < lower; ++i) share *= static_cast<double>(term - i) / (i + 1);
  return share;
}

}  // namespace

void add_taylor_term(std::vector<HostImage>& terms, int term, HostImage model, double earlier_hz,
                     double reference_hz) {
  const double ratio = earlier_hz > 0 ? reference_hz / earlier_hz : 1;
  while (std::ssize(terms) < term) terms.emplace_back(model.geometry);
  for (int lower = 0; lower < term; ++lower)
    blend(terms[lower], model, 1, share_of_term(term, lower, ratio));
  if (term > 0) blend(model, model, 0, share_of_term(term, term, ratio));
  terms.push_back(std::move(model));
}

void HeldModels::add(PlaneId id, double frequency_hz, const HostImage& model) {
  geometry = model.geometry;
  Plane& plane = planes[id] = {frequency_hz};
  for (int y = 0; y < geometry.height; ++y) {
    for (int x = 0; x < geometry.width; ++x) {
      if (model.at(x, y) != 0) plane.pixels.push_back({x, y, model.at(x, y)});
    }
  }
}

std::vector<HostImage> HeldModels::terms_for(const SliceImager& slice, std::size_t product) const {
  std::vector<HostImage> terms;
  for (int term = 0; term < slice.imaging().terms && geometry == slice.imaging().geometry; ++term) {
    const auto found = planes.find({slice.slice().interval, slice.slice().channel, product, term});
    if (found == planes.end()) continue;
    HostImage model(geometry);
    for (const auto& [x, y, value] : found->second.pixels) model.at(x, y) = value;
    zero_beyond_horizon(model);
    add_taylor_term(terms, term, std::move(model), found->second.frequency_hz,
                    slice.observation().centre_frequency_hz);
  }
  return terms;
}

void HeldModels::load(SliceImager& slice) const {
  for (std::size_t product = 0; product < slice.products(); ++product) {
    const std::vector<HostImage> terms = terms_for(slice, product);
    for (int term = 0; term < std::ssize(terms); ++term)
      slice.imaging().backend->upload(terms[term], slice.model(product, term));
  }
}

HeldModels hold_models(const SliceImagers& slices) {
  HeldModels held;
  for (const auto& slice : slices) {
    for (std::size_t product = 0; product < slice->products(); ++product) {
      for (int term = 0; term < slice->imaging().terms; ++term) {
        HostImage copy;
        held.add({slice->slice().interval, slice->slice().channel, product, term},
                 slice->observation().centre_frequency_hz,
                 slice->imaging().backend->view(slice->model(product, term), copy));
      }
    }
  }
  return held;
}

}  // namespace uvsplat
