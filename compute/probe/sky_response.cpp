#include "compute/probe/sky_response.hpp"

#include <algorithm>
#include <map>

#include "engine/core/phasor.hpp"
#include "engine/sky/facets/facet_response.hpp"

namespace uvsplat::probe {

SkyResponse::SkyResponse(const OperatorRequest& request, std::size_t product, Product sky,
                         PixelDirection direction)
    : beams_(request.beams.empty() ? nullptr : request.beams[product].get()),
      screens_(request.screens.get()),
      facets_(request.facets.get()),
      direction_(direction) {
  if (facets_) element_ = facets_->element(request.products[product], sky);
  if (screens_)
    element_ = mueller_element(request.products[product], sky, screens_->circular_feeds());
}

BulkVector<Complex> SkyResponse::weigh(const SampleChunk& chunk, BulkVector<Complex> values) const {
  if (screens_) apply_screens(chunk, values);
  if (facets_) apply_facet(chunk, values);
  if (!beams_) return values;
  const PatternMap patterns = beams_->map(chunk);
  std::map<int, std::vector<float>> gains_of_row;
  Complex* value = values.data();
  for (const int of_row : patterns.of_row) {
    std::vector<float>& gains = gains_of_row[of_row];
    for (std::size_t i = gains.size(); i < chunk.channels(); ++i) {
      beams_->evaluate(of_row + patterns.of_channel[i], {&direction_.l, 1}, {&direction_.m, 1},
                       {&gains.emplace_back(), 1});
    }
    for (const float gain : gains) *value++ *= gain;
  }
  return values;
}

void SkyResponse::apply_facet(const SampleChunk& chunk, BulkVector<Complex>& values) const {
  const std::optional<std::size_t> facet = facets_->facet_at(direction_.l, direction_.m);
  if (!facet) return void(std::ranges::fill(values, Complex()));
  FacetResponse response(*facets_, *facet, chunk);
  for (std::size_t row = 0, at = 0; row < chunk.rows(); ++row) {
    for (const Complex seen : response.of(row, element_)) values[at++] *= std::conj(seen);
  }
}

void SkyResponse::apply_screens(const SampleChunk& chunk, BulkVector<Complex>& values) const {
  const JonesScreens::Stencil where = screens_->stencil(direction_.l, direction_.m);
  const ScreenLayout& layout = screens_->layout();
  // For each step of time and antenna, the matrix of each channel.
  std::map<std::pair<int, int>, std::vector<Jones>> known;
  const auto matrices = [&](double time_s, int antenna) -> const std::vector<Jones>& {
    std::vector<Jones>& found = known[{layout.times.nearest(time_s), antenna}];
    for (std::size_t i = found.size(); i < chunk.channels(); ++i) {
      const double hz = chunk.frequency_hz[i];
      const bool as_before =
          i > 0 && !screens_->is_tec() &&
          layout.frequencies.nearest(hz) == layout.frequencies.nearest(chunk.frequency_hz[i - 1]);
      found.push_back(as_before
                          ? found.back()
                          : screens_->jones(screens_->index_at(time_s, hz, antenna), where, hz));
    }
    return found;
  };
  for (std::size_t row = 0; row < chunk.rows(); ++row) {
    const std::size_t start = row * chunk.channels();
    // The screens need not cover a row that is dropped.
    if (std::all_of(&chunk.weight[start], &chunk.weight[start] + chunk.channels(),
                    [](float weight) { return weight == 0; })) {
      continue;
    }
    const std::vector<Jones>& first = matrices(chunk.time_s[row], chunk.antenna1[row]);
    const std::vector<Jones>& second = matrices(chunk.time_s[row], chunk.antenna2[row]);
    for (std::size_t i = 0; i < chunk.channels(); ++i) {
      values[start + i] =
          product(values[start + i], Complex(std::conj(element_(first[i], second[i]))));
    }
  }
}

}  // namespace uvsplat::probe
