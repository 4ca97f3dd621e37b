#pragma once

#include "engine/sky/component_model.hpp"
#include "jobs/predict/target.hpp"

namespace uvsplat {

/// Predicts the points and Gaussians of text models, by their direct sum.
class ComponentPredictor {
 public:
  /// Nothing if the models are images. Throws UsageError if only some are.
  static std::optional<ComponentPredictor> read(const std::vector<ModelFile>& models,
                                                const RunContext& context);

  /// A plane for each Stokes parameter that has flux, and always for I.
  ModelPlanes planes() const;
  /// Centres the models on the first field, and gives every field its rephasing to that.
  void place(std::span<Target> targets);
  /// Throws UsageError if the sum would take hours.
  void refuse_if_absurdly_slow(std::span<const Target> targets) const;
  std::size_t components() const { return components_.size(); }
  /// Adds to the block's cells.
  void predict(const Target& target, TargetBlock& block, const RunContext& context) const;

 private:
  std::filesystem::path first_path_;
  std::vector<ModelComponent> components_;
};

}  // namespace uvsplat
