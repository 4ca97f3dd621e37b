#pragma once

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

/// A station's receptors, in the order in which its signals fill the correlations.
enum class Feeds : std::uint8_t { unstated, rl, lr, xy, yx, one_circular, one_linear };

/// From the names of two receptors, such as "X" and "Y".
Feeds feeds_named(std::string_view first, std::string_view second);
/// Such as "X and Y".
std::string_view name_of(Feeds feeds);
/// Whether the stations of a table differ. A table that says the same of them all tells nothing
/// that the correlations' labels do not, and is out of date if it contradicts them.
bool are_unlike(std::set<Feeds> kinds);

struct StationFeeds {
  int antenna = 0;
  Feeds feeds = Feeds::unstated;
};
using BaselineFeeds = std::array<StationFeeds, 2>;

/// Such as "RR" for AIPS's code −1; "?" for a number that is no code.
std::string aips_correlation(double code);

/// What the labels of a cell's correlations imply.
struct LabelledBasis {
  Feeds feeds = Feeds::unstated;  ///< rl or xy.
  /// Where in the cell RR, RL, LR and LL are, or XX, XY, YX and YY. -1 for those that it lacks.
  std::array<int, 4> place{-1, -1, -1, -1};

  /// Whether the labels are right for such a station.
  bool suits(Feeds station) const;
};

/// Nothing for Stokes parameters, or for labels that are not of one basis.
std::optional<LabelledBasis> basis_of(const std::vector<std::string>& correlations);

/// [labelled][stored], both in the order of LabelledBasis::place. It is unitary.
using FeedMixing = std::array<std::array<std::complex<float>, 4>, 4>;

/// Turns what two stations recorded into the labelled correlations. Nothing if one of them has a
/// single receptor of the other basis.
std::optional<FeedMixing> feed_mixing(const LabelledBasis& basis, Feeds first, Feeds second);

}  // namespace uvsplat
