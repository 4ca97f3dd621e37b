#pragma once

#include <optional>
#include <vector>

#include "engine/clean/clean_history.hpp"
#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// A run of major cycles on some planes. Between steps their residuals are those of their models.
class MajorCycles {
 public:
  MajorCycles() = default;
  MajorCycles(const MajorCycles&) = delete;
  MajorCycles& operator=(const MajorCycles&) = delete;
  virtual ~MajorCycles() = default;

  /// Runs one minor and one major cycle, and returns whether there is more to do. If it throws, the
  /// residual may no longer be that of the model.
  virtual bool step(const RunContext& context) = 0;
  /// Steps to the end.
  CleanStop run(const RunContext& context) {
    while (step(context)) context.check_stop();
    return *stop_;
  }

  /// Why cleaning ended; empty until it has.
  std::optional<CleanStop> stop() const { return stop_; }
  const std::vector<CycleRecord>& history() const { return history_; }
  /// The record of what the planes hold: the last, unless that cycle was undone.
  const CycleRecord& current() const { return history_[current_]; }
  /// How many cycles diverged, and were undone.
  int divergences() const { return divergences_; }
  /// Whether components() has what it added. Otherwise that is points, which only the models show.
  virtual bool lists_components() const = 0;
  const std::vector<ScaleComponent>& components() const { return components_; }

 protected:
  void announce_stop(const RunContext& context) const;

  std::vector<CycleRecord> history_;
  std::size_t current_ = 0;
  std::vector<ScaleComponent> components_;
  int divergences_ = 0;
  std::optional<CleanStop> stop_;
};

}  // namespace uvsplat
