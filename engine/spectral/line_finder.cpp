#include "engine/spectral/line_finder.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include <Eigen/Cholesky>

#include "engine/core/parallel.hpp"
#include "engine/core/robust.hpp"
#include "engine/core/scramble.hpp"
#include "engine/spectral/channel_runs.hpp"

namespace uvsplat {
namespace {

using Eigen::MatrixXf;
using Eigen::VectorXf;
/// A row for each pixel, and a column for each bin.
using Spectra = Eigen::Map<const MatrixXf>;
/// The numbers of some bins, which ascend.
using Bins = std::vector<int>;

constexpr double min_free_share = 0.15;
constexpr double line_sigma = 5;
/// Sidelobes and ripples are not Gaussian, so a line must also pass the typical bin's peak.
constexpr double over_typical_peak = 1.5;
/// Without any noise, nothing counts below these shares of the brightest line and the continuum.
constexpr double faintest_share_of_line = 1e-3;
constexpr double faintest_share_of_continuum = 1e-5;

double median_of(const VectorXf& values, const Bins& bins) {
  std::vector<float> own(bins.size());
  std::ranges::transform(bins, own.begin(), [&](int bin) { return values[bin]; });
  return upper_median(own);
}

/// So many of the bins, with the least values.
Bins least_of(Bins bins, const VectorXf& values, std::size_t count) {
  std::ranges::stable_sort(bins, {}, [&](int bin) { return values[bin]; });
  bins.resize(std::min(bins.size(), count));
  std::ranges::sort(bins);
  return bins;
}

/// Bins that one polynomial fits, and how closely.
struct FreeBins {
  Bins bins;
  double level = 0;  ///< A line must pass it.
};

class LineSearch {
 public:
  LineSearch(const BinImages& images, int order)
      : images_(images), count_(static_cast<int>(images.bands.size())), basis_(count_, order + 1) {
    const ChannelEdges whole = hull(images.bands.front(), images.bands.back());
    for (int bin = 0; bin < count_; ++bin) {
      const double x = 2 * (images.bands[bin].middle_hz() - whole.middle_hz()) / whole.width_hz();
      for (int k = 0; k <= order; ++k) basis_(bin, k) = std::pow(x, k);
      if (images.weights[bin] > 0) filled_.push_back(bin);
    }
    min_free_ = std::max<std::size_t>(
        order + 2,
        static_cast<std::size_t>(std::ceil(min_free_share * static_cast<double>(filled_.size()))));
    for (const std::vector<float>& view : images.views)
      views_.emplace_back(view.data(), std::ssize(view) / count_, count_);
    pick_liveliest_pixels();
  }

  const Bins& filled() const { return filled_; }

  /// Small sets of bins that a polynomial fits best, by least trimmed squares, which bright lines
  /// cannot mislead. The first is from the band's two ends, and the next from each end alone.
  std::vector<Bins> guesses() const {
    constexpr int starts = 100;
    constexpr std::size_t max_guesses = 6;
    if (filled_.size() < min_free_) return {};
    const auto end = static_cast<std::ptrdiff_t>(min_free_ + 1) / 2;
    Bins ends(filled_.begin(), filled_.begin() + end);
    ends.insert(ends.end(), std::max(filled_.end() - end, filled_.begin() + end), filled_.end());
    std::map<double, Bins> by_misfit;
    for (int start = 0; start < starts; ++start) {
      Bins bins;
      const auto parts = static_cast<double>(basis_.cols());
      for (int k = 0; k < basis_.cols(); ++k) {
        const double place = (k + scrambled({start, k})) / parts;
        bins.push_back(
            filled_[static_cast<std::size_t>(place * static_cast<double>(filled_.size()))]);
      }
      for (int step = 0; step < 3; ++step) bins = least_of(filled_, misfits(bins), min_free_);
      by_misfit.emplace(misfits(bins)(bins).sum(), bins);
    }
    const auto few = static_cast<std::ptrdiff_t>(min_free_);
    std::vector<Bins> best{ends, Bins(filled_.begin(), filled_.begin() + few),
                           Bins(filled_.end() - few, filled_.end())};
    for (const auto& [misfit, bins] : by_misfit) {
      if (best.size() < max_guesses && std::isfinite(misfit)) best.push_back(bins);
    }
    return best;
  }

  /// Adds bins a few at a time, the likeliest first, so that a line does not slip in while the fit
  /// is still uncertain. It gives none if they end too few.
  FreeBins grow(Bins bins) const {
    constexpr int max_rounds = 10;
    FreeBins free{std::move(bins)};
    for (int round = 0; round < max_rounds; ++round) {
      std::vector<char> is_line(count_);
      free.level = 0;
      for (const Spectra& view : views_)
        free.level =
            std::max(free.level, mark_lines(residuals(view, free.bins), free.bins, is_line));
      Bins next = filled_;
      std::erase_if(next, [&](int bin) { return is_line[bin] != 0; });
      next = least_of(next, misfits(free.bins), 2 * free.bins.size());
      if (next.size() < min_free_) return {};
      if (std::exchange(free.bins, next) == next) break;
    }
    return free;
  }

 private:
  /// They stand for all the pixels where many fits are tried.
  void pick_liveliest_pixels() {
    constexpr std::size_t pixels_of_view = 24;
    for (const Spectra& view : views_) {
      Bins all(view.rows());
      std::iota(all.begin(), all.end(), 0);
      const Bins rows =
          least_of(all, -residuals(view, filled_).rowwise().squaredNorm(), pixels_of_view);
      liveliest_.conservativeResize(liveliest_.rows() + std::ssize(rows), count_);
      liveliest_.bottomRows(std::ssize(rows)) = view(rows, Eigen::all);
    }
  }

  /// The covariance of a fit's coefficients, times each bin's powers.
  Eigen::MatrixXd spread_of_fit(const Bins& free) const {
    Eigen::MatrixXd normal = Eigen::MatrixXd::Zero(basis_.cols(), basis_.cols());
    for (const int bin : free)
      normal += images_.weights[bin] * basis_.row(bin).transpose() * basis_.row(bin);
    return normal.ldlt().solve(basis_.transpose());
  }

  /// They have the same noise in all bins.
  MatrixXf residuals(const Spectra& spectra, const Bins& free) const {
    const Eigen::MatrixXd spread = spread_of_fit(free);
    MatrixXf left = spectra;
    for (int k = 0; k < basis_.cols(); ++k) {
      VectorXf term = VectorXf::Zero(left.rows());
      for (const int bin : free)
        term += static_cast<float>(images_.weights[bin] * spread(k, bin)) * spectra.col(bin);
      for (const int bin : filled_) left.col(bin) -= static_cast<float>(basis_(bin, k)) * term;
    }
    for (int bin = 0; bin < count_; ++bin)
      left.col(bin) *= static_cast<float>(std::sqrt(images_.weights[bin]));
    return left;
  }

  VectorXf misfits(const Bins& free) const {
    return residuals({liveliest_.data(), liveliest_.rows(), count_}, free).colwise().squaredNorm();
  }

  /// Narrow lines are taken out before the bins are summed in wider runs, so they do not spread.
  /// Returns the level for those.
  double mark_lines(MatrixXf left, const Bins& free, std::vector<char>& is_line) const {
    const double faintest = std::max(faintest_share_of_line * left.cwiseAbs().maxCoeff(),
                                     faintest_share_of_continuum * images_.continuum);
    const Eigen::MatrixXd spread = spread_of_fit(free);
    double narrow_level = 0;
    for (int width = 1; width == 1 || 6 * width <= count_; width *= 3) {
      VectorXf peaks(count_);
      VectorXf noises(count_);
      VectorXf sum = left.leftCols(width / 2).rowwise().sum();
      for (int bin = 0; bin < count_; ++bin) {
        if (bin + width / 2 < count_) sum += left.col(bin + width / 2);
        peaks[bin] = sum.cwiseAbs().maxCoeff();
        noises[bin] = std::sqrt(sum.squaredNorm() / static_cast<float>(sum.size()));
        if (bin >= width / 2) sum -= left.col(bin - width / 2);
      }
      const double level = std::max({line_sigma * median_of(noises, free),
                                     over_typical_peak * median_of(peaks, free), width * faintest,
                                     std::sqrt(width) * narrow_level});
      if (width == 1) narrow_level = level;
      for (int bin = 0; bin < count_; ++bin) {
        // The fit has an error of its own, which grows away from the free bins and adds up in a
        // run.
        const double fit_variance = images_.weights[bin] * basis_.row(bin).dot(spread.col(bin));
        if (peaks[bin] <= level * std::sqrt(1 + width * fit_variance)) continue;
        const IndexRange run = overlap({bin - width / 2, bin + width / 2 + 1}, {0, count_});
        std::fill_n(&is_line[run.begin], run.size(), 1);
        left.middleCols(run.begin, run.size()).setZero();
      }
    }
    return narrow_level;
  }

  const BinImages& images_;
  int count_;
  Eigen::MatrixXd basis_;
  Bins filled_;
  std::size_t min_free_ = 0;
  std::vector<Spectra> views_;
  MatrixXf liveliest_;
};

/// Of the closest fits, the one with the most bins. A flat-topped line fits a polynomial too, so
/// the band's ends win unless another guess finds many more.
Bins choose_free(const LineSearch& search) {
  constexpr double clearly_worse = 1.5;
  constexpr double favour_for_ends = 2;
  const std::vector<Bins> guesses = search.guesses();
  std::vector<FreeBins> found(guesses.size());
  parallel_for(found.size(), [&](std::size_t i) { found[i] = search.grow(guesses[i]); });
  double least_level = INFINITY;
  for (const auto& [bins, level] : found) {
    if (!bins.empty()) least_level = std::min(least_level, level);
  }
  const auto merit = [&](const FreeBins& free) {
    if (free.level > clearly_worse * least_level) return 0.0;
    return static_cast<double>(free.bins.size()) * (&free == found.data() ? favour_for_ends : 1);
  };
  return found.empty() ? Bins() : std::ranges::max_element(found, {}, merit)->bins;
}

}  // namespace

std::optional<std::vector<ChannelEdges>> find_lines(const BinImages& images, int order) {
  std::vector<ChannelEdges> lines;
  if (images.views.empty()) return lines;
  const LineSearch search(images, order);
  const Bins free = choose_free(search);
  if (free.empty()) return {};
  // A line's wings sink into the noise.
  const double margin = 3 * free.size() >= search.filled().size() && free.size() >= 12 ? 1 : 0;
  for (const int bin : search.filled()) {
    const ChannelEdges band = images.bands[bin];
    const double margin_hz = margin * band.width_hz();
    if (!std::ranges::binary_search(free, bin))
      lines.push_back({band.low_hz - margin_hz, band.high_hz + margin_hz});
  }
  return merged(lines);
}

}  // namespace uvsplat
