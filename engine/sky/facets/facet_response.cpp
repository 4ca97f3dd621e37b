#include "engine/sky/facets/facet_response.hpp"

#include <algorithm>
#include <array>
#include <complex>
#include <utility>

#include "engine/core/phasor.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr double earth_turn_rad_s = 7.292115e-5;

/// The mean of a fringe over so many turns, as a share of its middle.
double mean_of_fringe(double turns) {
  return std::abs(turns) < 1e-8 ? 1 : std::sin(pi * turns) / (pi * turns);
}

}  // namespace

FacetResponse::FacetResponse(const Facets& facets, std::size_t facet, const SampleChunk& chunk,
                             bool only_beams)
    : facets_(facets),
      facet_(facet),
      chunk_(chunk),
      solutions_(only_beams ? nullptr : facets.gains()),
      beams_(facets.beams()),
      smears_(facets.options().smearing && !only_beams),
      response_(chunk.channels()) {
  for (const double hz : chunk.frequency_hz) channels_.push_back({.nominal_hz = hz});
  if (beams_) choose_beam_frequencies();
  if (!smears_) return;
  const Sampling& sampling = facets.sampling(chunk.pointing);
  for (Channel& channel : channels_)
    channel.width_hz = sampling.widths_hz[nearest(sampling.frequencies_hz, channel.nominal_hz)];
  const DirectionCosines own = cosines_of(facets.direction(facet), facets.centre());
  const DirectionCosines tracked = cosines_of(sampling.phase_centre, facets.centre());
  from_phase_centre_ = {own.l - tracked.l, own.m - tracked.m, own.n - tracked.n};
}

void FacetResponse::choose_beam_frequencies() {
  std::vector<double> rising = chunk_.frequency_hz;
  std::ranges::sort(rising);
  for (std::size_t i = 0; i < rising.size(); ++i) {
    if (i == 0 || i + 1 == rising.size() ||
        rising[i + 1] > beam_hz_.back() * (1 + beams_->frequency_step()))
      beam_hz_.push_back(rising[i]);
  }
  for (const double hz : chunk_.frequency_hz) {
    const auto above = std::ranges::upper_bound(beam_hz_, hz);
    between_.push_back({static_cast<std::size_t>(above - 1 - beam_hz_.begin()),
                        above == beam_hz_.end()
                            ? 0
                            : static_cast<float>((hz - above[-1]) / (*above - above[-1]))});
  }
}

void FacetResponse::apply_beam(int antenna, double time_s, std::vector<Complex>& elements) {
  if (const double now_s = beams_->beam_time_s(time_s);
      std::exchange(beam_time_s_, now_s) != now_s) {
    beams_now_.clear();
    for (const double hz : beam_hz_)
      beams_now_.push_back(beams_->towards(facet_, chunk_, now_s, hz));
  }
  if (antenna < 0 || antenna >= std::ssize(*beams_now_.front()))
    return void(std::ranges::fill(elements, 0));
  const std::size_t count = channels_.size();
  for (std::size_t channel = 0; channel < count; ++channel) {
    const auto [below, share] = between_[channel];
    StationBeams::Response beam = (*beams_now_[below])[antenna];
    for (int i = 0; share > 0 && i < 4; ++i)
      beam[i] += share * ((*beams_now_[below + 1])[antenna][i] - beam[i]);
    for (const std::size_t row : {0, 2}) {
      Complex& left = elements[row * count + channel];
      Complex& right = elements[(row + 1) * count + channel];
      std::tie(left, right) = std::pair(product(left, beam[0]) + product(right, beam[2]),
                                        product(left, beam[1]) + product(right, beam[3]));
    }
  }
}

const std::vector<Complex>& FacetResponse::matrices(int antenna, double time_s) {
  Matrices& own = stations_[antenna];
  if (std::exchange(own.time_s, time_s) == time_s) return own.elements;
  const std::size_t count = channels_.size();
  own.elements.assign(4 * count, 0);
  if (solutions_) {
    const GainLookup& lookup = solutions_->of(chunk_.input, facet_);
    const std::size_t hands = lookup.hands();
    gains_.resize(hands * count);
    lookup.find(antenna, time_s, channels_, gains_);
    for (std::size_t hand = 0; hand < hands; ++hand) {
      Complex* const element = &own.elements[(hands == 2 ? 3 * hand : hand) * count];
      for (std::size_t channel = 0; channel < count; ++channel)
        element[channel] = gains_[hands * channel + hand];
    }
  } else {
    for (const std::size_t element : {0, 3}) std::fill_n(&own.elements[element * count], count, 1);
  }
  if (beams_) apply_beam(antenna, time_s, own.elements);
  return own.elements;
}

void FacetResponse::smear(const Uvw& baseline_m) {
  const auto [u, v, w] = baseline_m;
  const auto [l, m, n] = from_phase_centre_;
  const double sine = std::sin(facets_.centre().dec_rad);
  const double cosine = std::cos(facets_.centre().dec_rad);
  const double delay_s = (u * l + v * m + w * n) / light_speed_m_s;
  const double drift_s = ((w * cosine - v * sine) * l + u * sine * m - u * cosine * n) *
                         earth_turn_rad_s * facets_.sampling(chunk_.pointing).integration_s /
                         light_speed_m_s;
  for (std::size_t i = 0; i < channels_.size(); ++i) {
    response_[i] *= static_cast<float>(mean_of_fringe(delay_s * channels_[i].width_hz) *
                                       mean_of_fringe(drift_s * channels_[i].nominal_hz));
  }
}

std::span<const Complex> FacetResponse::of(std::size_t row, const MuellerElement& element) {
  const Complex* const first = matrices(chunk_.antenna1[row], chunk_.time_s[row]).data();
  const Complex* const second = matrices(chunk_.antenna2[row], chunk_.time_s[row]).data();
  const std::size_t count = channels_.size();
  Complex* const response = response_.data();
  std::fill_n(response, count, 0);
  for (const MuellerElement::Term& term : element.terms) {
    const Complex factor(term.factor);
    const Complex* const left = first + term.first * count;
    const Complex* const right = second + term.second * count;
    for (std::size_t i = 0; i < count; ++i)
      response[i] += product(factor, product(left[i], std::conj(right[i])));
  }
  if (smears_) smear(chunk_.uvw_m[row]);
  return response_;
}

}  // namespace uvsplat
