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

/// A copy of a group's samples, with these values.
SampleSet extract_group(const SampleSet& all, const SampleGroup& group,
                        const HostValues<float>& values);
/// Puts the values of such a copy in their places among those of `all`.
void scatter_group(const ChunkValues& values, const SampleGroup& group, const SampleSet& all,
                   ChunkValues& target);

/// Hears a group's stages, and not its progress, which would start anew for each.
class StagesOnly final : public Observer {
 public:
  explicit StagesOnly(const RunContext& context) : context_(context) {}
  void stage_finished(std::string_view stage, double seconds) override {
    context_.stage_finished(stage, seconds);
  }

 private:
  const RunContext& context_;
};

/// Makes the operator of one group's samples, of which at least one is kept.
using OperatorFactory =
    std::function<std::unique_ptr<MeasurementOperator>(const SampleSet&, const RunContext&)>;

/// An operator of one product that is a sum over groups of samples. A group's samples are copied
/// out only while it is at work, so the memory does not grow with their number.
class GroupedOperator : public MeasurementOperator {
 public:
  GroupedOperator(Backend& backend, const SampleSet& samples, std::vector<SampleGroup> groups);

  void reload(const RunContext& context) final;
  void adjoint(const Values& values, const ImageList<Image>& images,
               const RunContext& context) final;
  Values forward(const ImageList<const Image>& models, const RunContext& context) final;
  void rest() final { prediction_.reset(); }

 protected:
  Backend& backend() const { return backend_; }

 private:
  /// image += share · the adjoint of the values of `samples`, which it may change.
  virtual void add_adjoint(std::size_t group, SampleSet& samples, double share, Image& image,
                           const RunContext& context) = 0;
  virtual ChunkValues predict(std::size_t group, SampleSet& samples, const Image& model,
                              const RunContext& context) = 0;
  /// Comes before and after each pass over the groups. `image` is an adjoint that is now whole.
  virtual void between_passes(Image* /*image*/) {}

  Backend& backend_;
  const SampleSet& samples_;
  std::vector<SampleGroup> groups_;
  double total_weight_;
  std::shared_ptr<HostArray<float>> prediction_;
};

}  // namespace uvsplat
