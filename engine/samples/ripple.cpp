#include "engine/samples/ripple.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// A row is blamed for what it has beyond so many times its part of the weight.
constexpr double fair_share_factor = 3;
/// Of the whole pattern, and of the first source's excess.
constexpr double least_excess = 0.03;
constexpr double least_relative_excess = 0.2;
/// Noise and the errors of a model fall unevenly too, but no few sources make most of their
/// pattern.
constexpr double least_explained = 0.5;
constexpr std::size_t few_sources = 3;
/// Nor do they give a source this much of it, from a twentieth of that in weight.
constexpr double least_glaring_share = 0.2;
constexpr double glaring_excess_ratio = 1 - fair_share_factor / 20;

struct Blame {
  double share = 0;
  double excess = 0;
};
/// By two antennas, one or none, and then by time.
using Ledger = std::map<std::pair<int, int>, std::map<double, Blame>>;

struct Suspect {
  RippleSource source;
  double excess = 0;
};

double hann(double place, double low, double high) {
  if (place <= low || place >= high) return 0;
  return std::pow(std::sin(pi * (place - low) / (high - low)), 2);
}

/// The run of times with the greatest sum of excess.
Suspect worst_stretch(const Ledger::value_type& account) {
  const auto& [antennas, by_time] = account;
  Suspect worst;
  Suspect run{{{antennas.first, antennas.second}}};
  for (const auto& [time_s, blame] : by_time) {
    if (run.excess <= 0) run = {{{antennas.first, antennas.second, time_s}}};
    run.source.span.end_s = time_s;
    run.source.share += blame.share;
    run.excess += blame.excess;
    if (run.excess > worst.excess) worst = run;
  }
  return worst;
}

void widen_to_scans(BaselineSpan& span, std::span<const BaselineSpan> scans) {
  for (const BaselineSpan& scan : scans) {
    const double shared_s = std::min(span.end_s, scan.end_s) - std::max(span.start_s, scan.start_s);
    if (shared_s < 0.5 * (scan.end_s - scan.start_s)) continue;
    span.start_s = std::min(span.start_s, scan.start_s);
    span.end_s = std::max(span.end_s, scan.end_s);
  }
}

void enter(Ledger& ledger, std::pair<int, int> antennas, double time_s, Blame blame) {
  for (const auto& key : {antennas,
                          {any_antenna, antennas.first},
                          {any_antenna, antennas.second},
                          {any_antenna, any_antenna}}) {
    Blame& sum = ledger[key][time_s];
    sum.share += blame.share;
    sum.excess += blame.excess;
  }
}

/// Takes the span's rows out of every account.
void acquit(Ledger& ledger, const BaselineSpan& span) {
  for (const auto& [antennas, by_time] : ledger) {
    const auto is_named = [&, own = antennas](int antenna) {
      return antenna == any_antenna || antenna == own.first || antenna == own.second;
    };
    if (antennas.first == any_antenna || !is_named(span.antenna1) || !is_named(span.antenna2))
      continue;
    for (auto row = by_time.lower_bound(span.start_s); row != by_time.upper_bound(span.end_s);
         ++row)
      enter(ledger, antennas, row->first, {-row->second.share, -row->second.excess});
  }
}

}  // namespace

HostImage trusted_model(HostImage model, const HostImage& restored) {
  constexpr float margin = 1.5;
  const float least = -margin * std::min(std::ranges::min(restored.pixels), 0.0F);
  std::ranges::transform(
      model.pixels, restored.pixels, model.pixels.begin(),
      [&](float flux, float brightness) { return brightness > least ? flux : 0; });
  return model;
}

HostImage ripple_pattern(const HostImage& residual, const Bounds& box) {
  const ImageGeometry& geometry = residual.geometry;
  HostImage pattern(geometry);
  double sum = 0;
  double area = 0;
  for (int y = 0; y < geometry.height; ++y) {
    const double along_y = hann(y, box.low.y, box.high.y);
    for (int x = 0; x < geometry.width && along_y > 0; ++x) {
      const double window = geometry.on_sky(x, y) ? along_y * hann(x, box.low.x, box.high.x) : 0;
      pattern.at(x, y) = static_cast<float>(window);
      sum += window * residual.at(x, y);
      area += window;
    }
  }
  const auto mean = static_cast<float>(area > 0 ? sum / area : 0);
  for (std::size_t i = 0; i < geometry.pixels(); ++i)
    pattern.pixels[i] *= residual.pixels[i] - mean;
  return pattern;
}

ChunkShares ripple_shares(const SampleSet& samples, const ChunkValues& model,
                          const ChunkValues& pattern) {
  const double weight_scale = 1 / total_weight(samples);
  ChunkShares shares;
  double total = 0;
  for (std::size_t c = 0; c < samples.size(); ++c) {
    const SampleChunk& chunk = samples[c];
    BulkVector<float>& terms = shares.emplace_back(chunk.size());
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      const Complex left = chunk.value[i] - (model.empty() ? Complex() : model[c][i]);
      const double product =
          left.real() * pattern[c][i].real() + left.imag() * pattern[c][i].imag();
      terms[i] = static_cast<float>(chunk.weight[i] * weight_scale * product);
      total += terms[i];
    }
  }
  for (BulkVector<float>& terms : shares) {
    for (float& term : terms) term = total > 0 ? static_cast<float>(term / total) : 0;
  }
  return shares;
}

std::vector<RippleSource> find_culprits(const SampleSet& samples, const ChunkShares& shares,
                                        std::span<const BaselineSpan> scans, std::size_t count) {
  const double fair = fair_share_factor / total_weight(samples);
  Ledger ledger;
  for (std::size_t c = 0; c < samples.size(); ++c) {
    const SampleChunk& chunk = samples[c];
    for (std::size_t row = 0, at = 0; row < chunk.rows(); ++row) {
      double share = 0;
      double weight = 0;
      for (std::size_t i = 0; i < chunk.channels(); ++i, ++at) {
        share += shares[c][at];
        weight += chunk.weight[at];
      }
      if (weight > 0)
        enter(ledger, std::minmax(chunk.antenna1[row], chunk.antenna2[row]), chunk.time_s[row],
              {share, share - fair * weight});
    }
  }
  std::vector<RippleSource> sources;
  double explained = 0;
  bool is_glaring = false;
  for (double bar = least_excess; sources.size() < count;) {
    Suspect worst;
    for (const auto& account : ledger) {
      const Suspect own = worst_stretch(account);
      is_glaring |= own.source.share >= least_glaring_share &&
                    own.excess >= glaring_excess_ratio * own.source.share;
      // An antenna has the excess of its worst baseline, and by chance a little more. So has the
      // array that of its worst antenna.
      const auto [first, second] = account.first;
      const double handicap = (first == any_antenna ? 0.8 : 1) * (second == any_antenna ? 0.8 : 1);
      if (handicap * own.excess > worst.excess) worst = {own.source, handicap * own.excess};
    }
    if (worst.excess < bar) break;
    bar = std::max(bar, least_relative_excess * worst.excess);
    widen_to_scans(worst.source.span, scans);
    acquit(ledger, worst.source.span);
    sources.push_back(worst.source);
    if (sources.size() <= few_sources) explained += worst.source.share;
  }
  if (explained < least_explained && !is_glaring) sources.clear();
  return sources;
}

}  // namespace uvsplat
