#include "engine/formats/datasets/conventions.hpp"

#include <algorithm>
#include <functional>

#include <fmt/format.h>

namespace uvsplat {
namespace {

void mix_values(const FeedMixing& mixing, const LabelledBasis& basis, bool inverse,
                Complex* sample) {
  std::array<Complex, 4> values{};
  for (int to = 0; to < 4; ++to) {
    for (int from = 0; from < 4; ++from) {
      const Complex share = inverse ? std::conj(mixing[from][to]) : mixing[to][from];
      if (basis.place[from] >= 0 && share != Complex())
        values[to] += share * sample[basis.place[from]];
    }
  }
  for (int to = 0; to < 4; ++to) {
    if (basis.place[to] >= 0) sample[basis.place[to]] = values[to];
  }
}

/// Converts the correlations of one channel, which start at `start`.
void mix_sample(const FeedMixing& mixing, const LabelledBasis& basis, std::size_t start,
                VisBlock& block) {
  mix_values(mixing, basis, false, &block.value[start]);
  std::array<double, 4> variances{};
  std::array<bool, 4> flags{};
  for (int to = 0; to < 4; ++to) {
    for (int from = 0; from < 4; ++from) {
      const Complex share = mixing[to][from];
      if (share == Complex()) continue;
      const std::size_t at = start + basis.place[from];
      flags[to] = flags[to] || basis.place[from] < 0 || block.flag[at] != 0;
      if (flags[to]) continue;
      const float weight = block.weight[at];
      variances[to] +=
          weight > 0 && std::isfinite(weight) ? std::norm(share) / double{weight} : NAN;
    }
  }
  for (int to = 0; to < 4; ++to) {
    if (basis.place[to] < 0) continue;
    const std::size_t at = start + basis.place[to];
    block.weight[at] = flags[to] ? 0 : static_cast<float>(1 / variances[to]);
    block.flag[at] = flags[to] ? 1 : 0;
  }
}

void sum_to_mean(VisBlock& block) {
  for (Complex& value : block.value) value *= 2;
  for (float& weight : block.weight) weight /= 4;
}

}  // namespace

Conventions::Conventions(Dataset& dataset) : dataset_(dataset), sums_hands_(dataset.sums_hands()) {
  if (dataset.has_unlike_feeds()) verdicts_ = survey_feeds(dataset);
  converts_feeds_ = std::ranges::any_of(
      verdicts_, [](const auto& entry) { return entry.second != FeedVerdict::as_labelled; });
}

std::vector<std::string> Conventions::notices() const {
  std::vector<std::string> notices;
  if (sums_hands_) {
    notices.emplace_back(
        "the data give Stokes I as the sum of the parallel hands, not their mean, and are read so");
  }
  if (verdicts_.empty()) return notices;
  const std::vector<Station> all = dataset_.stations();
  std::map<std::pair<Feeds, FeedVerdict>, std::vector<std::string>> groups;
  for (const auto& [station, verdict] : verdicts_) {
    const auto [antenna, feeds] = station;
    const bool named = antenna >= 0 && antenna < std::ssize(all) && !all[antenna].name.empty();
    groups[{feeds, verdict}].push_back(named ? all[antenna].name
                                             : fmt::format("antenna {}", antenna));
  }
  constexpr auto outcomes = std::to_array<std::string_view>(
      {"are converted to the labelled ones; if the data were converted before, correct that list",
       "cannot be converted without all four correlations, so those samples count as flagged",
       "are taken to be out of date, since the data fit their labels"});
  for (const auto& [kind, stations] : groups) {
    notices.push_back(fmt::format("the feeds listed for {} ({}) {}", fmt::join(stations, ", "),
                                  name_of(kind.first),
                                  outcomes.at(static_cast<std::size_t>(kind.second))));
  }
  return notices;
}

template <class Visitor>
void Conventions::for_each_mixed_row(const LabelledBasis& basis,
                                     std::span<const std::uint64_t> rows, Visitor&& visit) {
  const auto true_feeds = [&](const StationFeeds& station) {
    const auto found = verdicts_.find({station.antenna, station.feeds});
    const bool stale = found != verdicts_.end() && found->second == FeedVerdict::as_labelled;
    return stale ? Feeds::unstated : station.feeds;
  };
  const std::vector<BaselineFeeds> ends = dataset_.read_feeds(rows);
  for (std::size_t row = 0; row < rows.size(); ++row) {
    const Feeds first = true_feeds(ends[row][0]);
    const Feeds second = true_feeds(ends[row][1]);
    if (!basis.suits(first) || !basis.suits(second)) visit(row, feed_mixing(basis, first, second));
  }
}

BlockStage Conventions::stage(const std::vector<std::string>& correlations) {
  const std::optional<LabelledBasis> basis = basis_of(correlations);
  if (!basis) return {};
  BlockStage scaling = sums_hands_ ? BlockStage(sum_to_mean) : BlockStage();
  if (!converts_feeds_) return scaling;
  return scaling.then(std::bind_front(&Conventions::convert_feeds, this, *basis));
}

void Conventions::convert_feeds(const LabelledBasis& basis, VisBlock& block) {
  const std::size_t size = block.row_size();
  const auto convert = [&](std::size_t row, const std::optional<FeedMixing>& mixing) {
    if (!mixing) std::fill_n(&block.flag[row * size], size, 1);
    for (std::size_t at = 0; mixing && at < size; at += block.correlations.size())
      mix_sample(*mixing, basis, row * size + at, block);
  };
  for_each_mixed_row(basis, block.source_row, convert);
}

void Conventions::to_stored(const std::vector<std::string>& correlations,
                            std::span<const std::uint64_t> rows, std::span<Complex> values) {
  convert_model(correlations, rows, values, true);
}

void Conventions::to_ideal(const std::vector<std::string>& correlations,
                           std::span<const std::uint64_t> rows, std::span<Complex> values) {
  convert_model(correlations, rows, values, false);
}

void Conventions::convert_model(const std::vector<std::string>& correlations,
                                std::span<const std::uint64_t> rows, std::span<Complex> values,
                                bool to_stored) {
  const std::optional<LabelledBasis> basis = basis_of(correlations);
  if (!basis || rows.empty()) return;
  if (sums_hands_) {
    for (Complex& value : values) value *= to_stored ? 0.5F : 2;
  }
  if (!converts_feeds_) return;
  const std::size_t cell_size = values.size() / rows.size();
  for_each_mixed_row(*basis, rows, [&](std::size_t row, const std::optional<FeedMixing>& mixing) {
    for (std::size_t at = 0; mixing && at < cell_size; at += correlations.size())
      mix_values(*mixing, *basis, to_stored, &values[row * cell_size + at]);
  });
}

}  // namespace uvsplat
