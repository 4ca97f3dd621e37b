#pragma once

#include <concepts>
#include <functional>
#include <span>
#include <vector>

#include "engine/core/celestial.hpp"
#include "engine/samples/vis_block.hpp"

namespace uvsplat {

/// Functions that change their arguments in turn. Any one function is a stage, and so is a chain.
template <class... Arguments>
class StageChain {
 public:
  /// Does nothing.
  StageChain() = default;
  template <std::invocable<Arguments...> Function>
  StageChain(Function function) : steps_{std::move(function)} {}

  bool empty() const { return steps_.empty(); }
  [[nodiscard]] StageChain then(StageChain next) const {
    next.steps_.insert(next.steps_.begin(), steps_.begin(), steps_.end());
    return next;
  }
  void apply(Arguments... arguments) const {
    for (const auto& step : steps_) step(arguments...);
  }

 private:
  std::vector<std::function<void(Arguments...)>> steps_;
};

/// Changes each block of a stream, on the thread that reads the source. It may drop rows and
/// replace the channels, but must keep the list of correlations.
using BlockStage = StageChain<VisBlock&>;

/// Changes formed samples: a chunk for each product, with the same rows and channels. Those that it
/// drops from the first product move from `kept` to their reason.
using ChunkStage = StageChain<std::span<SampleChunk>, SampleCounts&>;

ChunkStage rephasing_stage(const Rephasing& rephasing);

}  // namespace uvsplat
