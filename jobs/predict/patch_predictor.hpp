#pragma once

#include <map>
#include <span>

#include "compute/gridder_choice.hpp"
#include "compute/methods/method_choice.hpp"
#include "jobs/image/effects.hpp"
#include "jobs/predict/model_images.hpp"
#include "jobs/predict/patch_samples.hpp"

namespace uvsplat {

/// Predicts a patch's planes at its samples, with the operators that imaging would have.
class PatchPredictor {
 public:
  /// The model's grid must be final. `effects` may be null. What it is given must outlive it.
  PatchPredictor(ModelImages& model, const Effects* effects, const GridderChoice& choice,
                 std::span<const Target> targets, const PredictOptions& options);

  /// Whether the plans follow from the samples' extent alone.
  bool only_stacks() const { return !effects_ && method_.w == WMethod::stacking; }
  /// Has `auto` pass over methods whose grids and tables take more.
  void prefer_methods_within(double bytes) { workload_.max_fixed_bytes = bytes; }
  /// Throws whatever predict() would refuse, and predicts nothing. Gives its plans.
  std::vector<MethodPlan> rehearse(const Target& target, const Patch& patch, TargetBlock& block);
  /// Adds to the block's cells.
  void predict(const Target& target, const Patch& patch, TargetBlock& block,
               const RunContext& context);

 private:
  /// One plane, or those that leak into each other.
  using Sky = std::vector<const ModelPlane*>;
  /// Skies that share operators.
  struct Pass {
    std::vector<Product> products;  ///< Of the samples.
    std::vector<Sky> skies;
  };

  std::vector<Pass> passes(const Target& target, const Patch& patch) const;
  PatchSamples samples_of(const Target& target, const Patch& patch, TargetBlock& block) const;
  OperatorRequest request_for(const Pass& pass, const Patch& patch, const SampleSet& samples) const;
  void degrid(const Pass& pass, const OperatorRequest& request, PatchSamples& samples,
              const RunContext& context);
  void sum(const Pass& pass, const OperatorRequest& request, PatchSamples& samples,
           const RunContext& context);

  ModelImages& model_;
  const Effects* effects_;
  const GridderChoice& choice_;
  const PredictOptions& options_;
  MethodOptions method_;
  Workload workload_{1, choice_.reason.empty()};
  /// With effects: the channels, in all the targets, of the patches that begin with each plane.
  std::map<const ModelPlane*, std::vector<double>> band_hz_;
  std::vector<std::unique_ptr<Image>> images_;  ///< For each product of a pass.
};

/// The products whose samples a prediction through effects may make.
std::vector<Product> products_of(const ModelPlanes& model, const EffectOptions& effects);

}  // namespace uvsplat
