#include "jobs/search/clusters.hpp"

#include <cmath>

#include "engine/core/geometry.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat::search {
namespace {

/// What the sidelobes of a part of the band may add to those of the whole.
constexpr double sidelobe_margin = 0.25;

/// The response at one detection's place to a source at the other's.
double leakage(std::span<const Baseline> baselines, const SearchBand& band, const Detection& a,
               const Detection& b) {
  const double n = n_minus_1(a.l * a.l + a.m * a.m) - n_minus_1(b.l * b.l + b.m * b.m);
  std::complex<double> sum;
  for (const Baseline& baseline : baselines) {
    const Uvw& uvw = baseline.uvw_m;
    const double delay_s =
        (uvw.u * (a.l - b.l) + uvw.v * (a.m - b.m) + uvw.w * n) / light_speed_m_s;
    for (const double hz : band.frequency_hz) sum += phasor<float>(delay_s * hz);
  }
  return std::abs(sum) / (static_cast<double>(baselines.size()) * band.channels());
}

}  // namespace

void Clusters::add(const Detection& detection) {
  if (detection.snr >= min_snr_) recent_.push_back(detection);
}

bool Clusters::cross(const Detection& a, const Detection& b) const {
  const double slack =
      a.width_steps + b.width_steps + 1 + band_.smear_steps(std::max(a.dm, b.dm), 0);
  return std::abs(a.step - b.step) <= std::abs(band_.sweep_steps(a.dm - b.dm)) / 2 + slack;
}

bool Clusters::accounts_for(const Detection& strong, const Detection& weak) const {
  const double spare =
      (weak.snr * weak.noise_excess - min_snr_) / (strong.snr * strong.noise_excess);
  return spare < sidelobe_margin ||
         spare < sidelobe_margin +
                     leakage(ring_.baselines_near(std::llround(weak.step)), band_, strong, weak);
}

bool Clusters::near_start(const Detection& detection) const {
  return detection.step < steady_steps_ / 3.0;
}

/// A burst tilts the steady sky's line, which then falls below the data in the far third of its
/// window. That third is searched only at an end of the stream.
bool Clusters::is_ghost_of(const Detection& strong, const Detection& weak) const {
  const bool near_end = static_cast<double>(ring_.end()) - weak.step < steady_steps_ / 3.0;
  const double apart = std::abs(strong.step - weak.step);
  if (!(near_start(weak) || near_end) || apart < steady_steps_ / 3.0 ||
      apart > steady_steps_ + horizon_)
    return false;
  const double share = 3 * std::sqrt(strong.width_steps * weak.width_steps) / steady_steps_;
  return weak.snr < min_snr_ + share * strong.snr * strong.noise_excess &&
         leakage(ring_.baselines_near(std::llround(weak.step)), band_, strong, weak) > 0.5;
}

bool Clusters::leads(std::size_t index) const {
  const Detection& own = recent_[index];
  for (std::size_t i = 0; i < recent_.size(); ++i) {
    const Detection& other = recent_[i];
    const bool stronger = other.snr > own.snr || (other.snr == own.snr && i < index);
    if (stronger && cross(other, own) && accounts_for(other, own)) return false;
    if (stronger && is_ghost_of(other, own)) return false;
  }
  return true;
}

std::vector<Detection> Clusters::settle(Step next) {
  const auto age = [&](const Detection& detection) {
    return static_cast<double>(next) - detection.step;
  };
  // What may be a ghost waits for the rest of its window, as long as the ring will hold it.
  const bool may_wait =
      next < steady_steps_ + horizon_ && ring_.end() + steady_steps_ / 4 < ring_.capacity();
  std::vector<Detection> leaders;
  for (; settled_ < recent_.size() && age(recent_[settled_]) > horizon_; ++settled_) {
    if (may_wait && near_start(recent_[settled_])) break;
    if (leads(settled_)) leaders.push_back(recent_[settled_]);
  }
  for (; settled_ > 0 && age(recent_.front()) > 2 * horizon_ + steady_steps_; --settled_)
    recent_.pop_front();
  return leaders;
}

}  // namespace uvsplat::search
