#pragma once

#include <cstdint>
#include <functional>

#include "engine/ops/measurement_operator.hpp"

namespace uvsplat {

/// Some of the rows and channels of one chunk.
struct ChunkPart {
  std::size_t chunk = 0;
  std::vector<std::uint32_t> rows;
  std::vector<std::uint32_t> channels;
};

using SampleGroup = std::vector<ChunkPart>;
using Prediction = std::vector<BulkVector<Complex>>;

/// Makes the operator of one group's samples, of which at least one is kept.
using OperatorFactory =
    std::function<std::shared_ptr<MeasurementOperator>(const SampleSet&, const RunContext&)>;

/// An operator that is a sum over groups of samples. A group's samples are copied out only while it
/// is at work, so the memory does not grow with their number.
class GroupedOperator : public MeasurementOperator {
 public:
  GroupedOperator(Backend& backend, const SampleSet& samples, std::vector<SampleGroup> groups);

  void reload(const RunContext& context) final;
  void adjoint(Visibilities which, Image& image, const RunContext& context) final;
  void forward(const Image& model, const RunContext& context) final;
  Prediction prediction() final;
  void rest() final { prediction_.clear(); }

 protected:
  Backend& backend() const { return backend_; }

 private:
  /// image += share · the adjoint of the values of `samples`, which it may change.
  virtual void add_adjoint(std::size_t group, SampleSet& samples, double share, Image& image,
                           const RunContext& context) = 0;
  virtual Prediction predict(std::size_t group, SampleSet& samples, const Image& model,
                             const RunContext& context) = 0;
  /// Comes before and after each pass over the groups. `image` is an adjoint that is now whole.
  virtual void between_passes(Image* /*image*/) {}

  SampleSet extract(const SampleGroup& group, Visibilities which) const;
  void start_prediction();

  Backend& backend_;
  const SampleSet& samples_;
  std::vector<SampleGroup> groups_;
  double total_weight_;
  Prediction prediction_;
};

}  // namespace uvsplat
