#include "engine/formats/datasets/feeds.hpp"

#include <cmath>
#include <numbers>

#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

using Jones = std::array<std::array<std::complex<double>, 2>, 2>;

/// Each receptor's signal in terms of X and Y, with the IAU's R = (X + iY)/√2.
Jones response_of(Feeds feeds) {
  constexpr double size = 1 / std::numbers::sqrt2;
  const bool circular = feeds == Feeds::rl || feeds == Feeds::lr;
  Jones response =
      circular ? Jones{{{size, {0, size}}, {size, {0, -size}}}} : Jones{{{1.0, 0.0}, {0.0, 1.0}}};
  if (feeds == Feeds::lr || feeds == Feeds::yx) std::swap(response[0], response[1]);
  return response;
}

std::optional<Jones> conversion(const LabelledBasis& basis, Feeds station) {
  if (basis.suits(station)) return response_of(Feeds::xy);
  if (station == Feeds::one_circular || station == Feeds::one_linear) return {};
  const Jones to = response_of(basis.feeds);
  const Jones from = response_of(station);
  Jones result;
  for (int i = 0; i < 2; ++i) {
    for (int j = 0; j < 2; ++j) {
      const std::complex sum = to[i][0] * std::conj(from[j][0]) + to[i][1] * std::conj(from[j][1]);
      // Readers skip the zeros, which rounding must not spoil.
      result[i][j] = std::abs(sum) < 1e-9 ? 0 : sum;
    }
  }
  return result;
}

}  // namespace

Feeds feeds_named(std::string_view first, std::string_view second) {
  const std::string both = lower_case(trimmed(first)) + lower_case(trimmed(second));
  if (both == "rl") return Feeds::rl;
  if (both == "lr") return Feeds::lr;
  if (both == "xy") return Feeds::xy;
  if (both == "yx") return Feeds::yx;
  if (both.empty()) return Feeds::unstated;
  if (both.find_first_not_of("rl") == both.npos) return Feeds::one_circular;
  return both.find_first_not_of("xy") == both.npos ? Feeds::one_linear : Feeds::unstated;
}

std::string_view name_of(Feeds feeds) {
  constexpr auto names = std::to_array<std::string_view>(
      {"unstated", "R and L", "L and R", "X and Y", "Y and X", "one circular", "one linear"});
  return names.at(static_cast<std::size_t>(feeds));
}

bool are_unlike(std::set<Feeds> kinds) {
  kinds.erase(Feeds::unstated);
  if (kinds.contains(Feeds::rl) || kinds.contains(Feeds::lr)) kinds.erase(Feeds::one_circular);
  if (kinds.contains(Feeds::xy) || kinds.contains(Feeds::yx)) kinds.erase(Feeds::one_linear);
  return kinds.size() > 1;
}

bool LabelledBasis::suits(Feeds station) const {
  return station == feeds || station == Feeds::unstated ||
         station == (feeds == Feeds::rl ? Feeds::one_circular : Feeds::one_linear);
}

std::optional<LabelledBasis> basis_of(const std::vector<std::string>& correlations) {
  if (correlations.empty()) return {};
  const bool circular = correlations.front().find_first_of("RL") == 0;
  const std::string_view letters = circular ? "RL" : "XY";
  LabelledBasis basis{.feeds = circular ? Feeds::rl : Feeds::xy};
  for (int i = 0; i < std::ssize(correlations); ++i) {
    const std::string& name = correlations[i];
    if (name.size() != 2 || name.find_first_not_of(letters) != name.npos) return {};
    basis.place.at(2 * letters.find(name[0]) + letters.find(name[1])) = i;
  }
  return basis;
}

std::optional<FeedMixing> feed_mixing(const LabelledBasis& basis, Feeds first, Feeds second) {
  const std::optional<Jones> left = conversion(basis, first);
  const std::optional<Jones> right = conversion(basis, second);
  if (!left || !right) return {};
  FeedMixing mixing;
  for (int to = 0; to < 4; ++to) {
    for (int from = 0; from < 4; ++from) {
      mixing[to][from] =
          std::complex<float>((*left)[to / 2][from / 2] * std::conj((*right)[to % 2][from % 2]));
    }
  }
  return mixing;
}

std::string aips_correlation(double code) {
  constexpr int lowest_code = -8;
  constexpr std::array names{"YX", "XY", "YY", "XX", "LR", "RL", "LL",
                             "RR", "?",  "I",  "Q",  "U",  "V"};
  const double index = std::round(code) - lowest_code;
  return index >= 0 && index < names.size() ? names.at(static_cast<int>(index)) : "?";
}

}  // namespace uvsplat
