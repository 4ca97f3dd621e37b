#pragma once

#include <map>
#include <tuple>

#include "engine/clean/minor/general_clean.hpp"
#include "engine/clean/minor/workspace.hpp"

namespace uvsplat::minor {

/// One minor cycle. Each round finds the scale with the highest peak, cleans a list of pixels at
/// that scale, and subtracts what it took from the whole residuals.
class Cycle {
 public:
  Cycle(Backend& backend, Primitives& primitives, std::vector<Scale>& scales,
        std::span<const CleanPlane> planes, const MinorCycleSettings& settings,
        const RunContext& context);

  MinorCycleResult run(Round round);
  double highest_peak();

 private:
  /// A scale in this cycle.
  struct Candidate {
    Scale* scale;
    std::vector<Place> only_at;  ///< In row order; empty for anywhere.
    ImageStatistics found;
    bool fresh = false;  ///< Whether it was searched since the residuals last changed.
  };

  std::vector<Place> allowed_places(const Scale& scale);
  void search(Candidate& candidate);
  void search_all();
  Candidate* best_candidate();
  bool all_fresh() const;
  MinorCycleStop clean(Round round);

  double round_floor(const Candidate& chosen) const;
  BrightPlaces list_pixels(const Candidate& chosen, float floor);
  ListProblem problem_at(const Scale& scale, std::vector<Place> places);
  /// Returns false if the list diverged.
  bool clean_list(const Candidate& chosen);
  void take_peak(const Candidate& chosen);
  bool calibrate_or_drop(Scale& scale, const Workspace::Patches& patches);
  void take(const Scale& scale, std::span<const Place> places, const ListResult& cleaned);

  Backend& backend_;
  Primitives& primitives_;
  const MinorCycleSettings& settings_;
  const RunContext& context_;
  int planes_;
  double threshold_;
  Workspace workspace_;
  std::vector<Candidate> candidates_;
  int components_ = 0;
  std::map<std::tuple<double, int, int>, std::vector<float>> taken_;  ///< By scale, y and x.
};

}  // namespace uvsplat::minor
