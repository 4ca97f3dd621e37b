#pragma once

#include <functional>
#include <memory>

#include "engine/calibration/gain_grid.hpp"
#include "engine/ops/values.hpp"
#include "engine/samples/cuts.hpp"
#include "engine/samples/scratch_file.hpp"

namespace uvsplat {

/// All that a solver needs of one row's window: its data V against a model M, for each hand.
struct Match {
  std::int32_t step = 0;
  std::int32_t window = 0;
  std::int32_t antenna1 = 0;  ///< These two are among the axes' antennas.
  std::int32_t antenna2 = 0;
  std::array<Complex, 2> cross{};  ///< Σ weight · V · M*
  std::array<float, 2> power{};    ///< Σ weight · |M|²
};

/// The matches of uncorrected data, by step. Those beyond a limit go to a scratch file.
class Matches {
 public:
  /// `scratch` is called only once they pass `max_bytes`.
  Matches(const GainAxes& axes, double max_bytes,
          std::function<std::shared_ptr<ScratchFile>()> scratch);

  /// The windows of a row lie together.
  void add(std::span<const Match> matches);
  /// After the last add(), and before all that follows.
  void finish();

  /// Of one window, or with none of all. Any thread may call it.
  void visit(IndexRange steps, std::optional<int> window,
             const std::function<void(std::span<const Match>)>& take) const;
  /// False for data with one hand, whose matches have it twice at half the weight.
  bool has_two_hands() const { return between_hands_.count > 0; }
  /// An upper limit on the variance of the real part of a sample with unit weight, from the
  /// differences between hands and between windows. It may be infinite.
  double max_variance() const;

 private:
  struct Extent {
    std::uint64_t offset = 0;
    std::size_t count = 0;
  };
  struct Step {
    std::vector<Extent> on_disk;
    std::vector<Match> in_memory;
  };
  struct Differences {
    double sum = 0;
    double count = 0;

    void add(Complex cross_a, float power_a, Complex cross_b, float power_b);
  };

  void spill();

  double max_bytes_;
  std::function<std::shared_ptr<ScratchFile>()> scratch_;
  std::shared_ptr<ScratchFile> file_;
  std::vector<Step> steps_;
  std::size_t held_ = 0;
  Differences between_hands_;
  Differences between_windows_;
};

/// Stokes I, as it lies in memory while it is calibrated.
struct MatchedSamples {
  std::span<const SampleChunk> intensity;
  /// Half the difference of its hands, with the data's weights. Without it, both count as Stokes I.
  const SampleSet* hand_difference = nullptr;
  const GainGrid* divided_by = nullptr;  ///< As divide_anew() left them; null for no gains.
};

/// The model is the data less the `residuals`, or without those a point of 1 Jy at the phase
/// centre.
void add_matches(const MatchedSamples& samples, const HostValues<float>* residuals,
                 const UvRange& range, const GainAxes& axes, Matches& matches);

/// Turns samples that are divided by some gains into ones that are divided by others. Where those
/// have no solution, the weight of Stokes I becomes too small to count, but can still come back.
void divide_anew(SampleSet& intensity, SampleSet& hand_difference, const GainGrid& before,
                 const GainGrid& after, const GainAxes& axes);

}  // namespace uvsplat
