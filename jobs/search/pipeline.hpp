#pragma once

#include <chrono>
#include <memory>
#include <optional>

#include "jobs/search/clusters.hpp"
#include "jobs/search/conditioning.hpp"
#include "jobs/search/search.hpp"
#include "jobs/search/trial_search.hpp"
#include "jobs/search/trigger_files.hpp"

namespace uvsplat::search {

/// Three stages follow the newest integration around the ring: conditioning, imaging, and settling
/// what was detected.
class Pipeline {
 public:
  /// All of these must outlive it.
  Pipeline(VisibilitySource& source, const SearchOptions& options, SearchListener& listener,
           const RunContext& context);

  const SearchBand& band() const { return band_; }
  Ring& ring() { return ring_; }
  const SearchReport& report() const { return report_; }

  /// Call it after each integration that enters the ring.
  void advance();
  /// Searches what is left at the end of the stream.
  void finish();
  /// Triggers on what has been detected, without searching further.
  void settle_all();

 private:
  using Clock = std::chrono::steady_clock;

  void start(std::span<const Baseline> baselines);
  void condition_until(Step end);
  void search_next();
  void warn_of_geometry(const UvPoints& points);
  void trigger(const Detection& detection);

  const SearchOptions& options_;
  SearchListener& listener_;
  const RunContext& context_;
  Clock::time_point start_ = Clock::now();
  SearchBand band_;
  Trials trials_;
  int steady_steps_;
  int margin_;
  Ring ring_;
  Clusters clusters_;
  Observation observation_;
  std::optional<TriggerFiles> files_;

  // These wait for the first baselines.
  std::optional<SearchGrid> grid_;
  std::unique_ptr<TrialImager> imager_;
  std::optional<TrialSearch> search_;

  double first_time_s_ = 0;
  Step conditioned_ = 0;
  Step searched_ = 0;
  bool warned_ = false;
  Rejections rejections_;
  SearchReport report_;
};

}  // namespace uvsplat::search
