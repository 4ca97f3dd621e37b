#include "jobs/search/steady_sky.hpp"

#include "engine/core/parallel.hpp"
#include "jobs/search/power.hpp"

namespace uvsplat::search {
namespace {

struct Line {
  Complex level;
  Complex slope;

  Complex at(int t) const { return level + static_cast<float>(t) * slope; }
};

/// The weighted least-squares line through one sample's values.
class LineFit {
 public:
  void add(double t, Complex value, double w) {
    weight_ += w;
    weight_t_ += w * t;
    weight_tt_ += w * t * t;
    sum_ += w * std::complex<double>(value);
    sum_t_ += w * t * std::complex<double>(value);
  }

  Line line() const {
    if (weight_ <= 0) return {};
    const double centre = weight_t_ / weight_;
    const double spread = weight_tt_ - centre * weight_t_;
    const std::complex<double> rise = spread > weight_ / 2 ? (sum_t_ - centre * sum_) / spread : 0;
    return {Complex(sum_ / weight_ - centre * rise), Complex(rise)};
  }

 private:
  double weight_ = 0;
  double weight_t_ = 0;
  double weight_tt_ = 0;
  std::complex<double> sum_;
  std::complex<double> sum_t_;
};

/// The lines of every baseline in a few channels. Times count from the window's start.
class SteadyChannels {
 public:
  SteadyChannels(Ring& ring, std::size_t all_channels, std::size_t first, std::size_t end,
                 StepRange window)
      : ring_(ring),
        all_channels_(all_channels),
        first_(first),
        channels_(end - first),
        window_(window),
        left_out_(window.size() * channels_) {
    for (Step step = window.begin; step < window.end; ++step)
      baselines_ = std::max(baselines_, ring[step].baselines.size());
  }

  void fit() {
    std::vector<LineFit> fits(baselines_ * channels_);
    for_each(window_, [&](int t, std::size_t b, std::size_t c, Complex value, float weight) {
      // A sample that is only ever seen among outliers still needs a line.
      constexpr double last_resort = 1e-12;
      fits[b * channels_ + c].add(t, value,
                                  weight * (left_out_[t * channels_ + c] != 0 ? last_resort : 1));
    });
    lines_.resize(fits.size());
    std::ranges::transform(fits, lines_.begin(), &LineFit::line);
  }

  /// Returns whether it found any more.
  bool leave_out_outliers() {
    std::vector<MeanPower> powers(left_out_.size());
    for_each(window_, [&](int t, std::size_t b, std::size_t c, Complex value, float weight) {
      if (weight > 0)
        powers[t * channels_ + c].add(power_of(value - lines_[b * channels_ + c].at(t), weight));
    });
    bool found = false;
    std::vector<float> history(window_.size());
    for (std::size_t c = 0; c < channels_; ++c) {
      for (std::size_t t = 0; t < history.size(); ++t)
        history[t] = powers[t * channels_ + c].mean();
      const float typical = median_of_positive(history);
      for (std::size_t at = c; at < powers.size(); at += channels_) {
        if (left_out_[at] != 0 || powers[at].count == 0) continue;
        if (powers[at].mean() <= typical * outlying_ratio(powers[at].count)) continue;
        left_out_[at] = 1;
        found = true;
      }
    }
    return found;
  }

  void subtract(StepRange block) {
    for_each(block, [&](int t, std::size_t b, std::size_t c, Complex value, float /*weight*/) {
      Integration& data = ring_[window_.begin + t];
      data.change[(first_ + c) * data.baselines.size() + b] =
          value - lines_[b * channels_ + c].at(t);
    });
  }

 private:
  /// Calls visit(time, baseline, channel among these, value, weight).
  template <class Visitor>
  void for_each(StepRange steps, Visitor&& visit) const {
    for (Step step = steps.begin; step < steps.end; ++step) {
      const Integration& data = ring_[step];
      const auto t = static_cast<int>(step - window_.begin);
      for (std::size_t b = 0; b < data.baselines.size(); ++b) {
        const std::size_t row = b * all_channels_ + first_;
        for (std::size_t c = 0; c < channels_; ++c)
          visit(t, b, c, data.value[row + c], data.weight[row + c]);
      }
    }
  }

  Ring& ring_;
  std::size_t all_channels_;
  std::size_t first_;
  std::size_t channels_;
  StepRange window_;
  std::size_t baselines_ = 0;
  std::vector<char> left_out_;  ///< [time × channels + channel]
  std::vector<Line> lines_;     ///< [baseline × channels + channel]
};

}  // namespace

void subtract_steady_sky(Ring& ring, int channels, StepRange block, StepRange window) {
  constexpr std::size_t channels_per_task = 16;
  // A great outlier bends the lines so far that it hides lesser ones.
  constexpr int max_refits = 3;
  parallel_blocks(channels, channels_per_task, [&](std::size_t first, std::size_t end) {
    SteadyChannels steady(ring, channels, first, end, window);
    steady.fit();
    for (int refit = 0; refit < max_refits && steady.leave_out_outliers(); ++refit) steady.fit();
    steady.subtract(block);
  });
}

}  // namespace uvsplat::search
