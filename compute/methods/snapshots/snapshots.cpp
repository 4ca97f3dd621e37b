#include "compute/methods/snapshots/snapshots.hpp"

#include <numeric>

#include "compute/methods/snapshots/reprojection.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

std::vector<SampleGroup> group_by_time(const SampleSet& samples, const SnapshotPlan& plan) {
  std::vector<SampleGroup> groups(plan.snapshots.size());
  for (std::size_t c = 0; c < samples.size(); ++c) {
    std::vector<std::uint32_t> channels(samples[c].channels());
    std::iota(channels.begin(), channels.end(), 0);
    for (std::uint32_t row = 0; row < samples[c].rows(); ++row) {
      SampleGroup& group = groups[plan.snapshot_at(samples[c].time_s[row])];
      if (group.empty() || group.back().chunk != c) group.push_back({c, {}, channels});
      group.back().rows.push_back(row);
    }
  }
  return groups;
}

/// What the samples of one snapshot are multiplied by in each term of its series:
/// (−i)ᵏ Tₖ(Δw / max Δw) · exp(−2πi w n_centre) / taper.
class TermFactors {
 public:
  /// Also turns the samples' baselines into those of the canvas's plan.
  TermFactors(SampleSet& samples, const SnapshotPlan& plan, const Snapshot& snapshot,
              const Reprojection& reprojection)
      : chunks_(samples.size()) {
    const double shrink = plan.canvas_step / plan.canvas.geometry.scale_rad;
    parallel_for(samples.size(), [&](std::size_t c) {
      Chunk& own = chunks_[c];
      own.factor.assign(samples[c].size(), Complex());
      own.residual.assign(samples[c].size(), 0.0F);
      for_each_sample(samples[c], [&](std::size_t i, const Uvw& uvw) {
        own.factor[i] = phasor(-uvw.w * plan.n_centre) * reprojection.correction(uvw.u, uvw.v);
        own.residual[i] = static_cast<float>(snapshot.residual_w(uvw));
        own.largest = std::max(own.largest, std::abs(own.residual[i]));
      });
      for (Uvw& uvw : samples[c].uvw_m) uvw = {uvw.u * shrink, uvw.v * shrink, 0};
    });
    for (const Chunk& own : chunks_) largest_ = std::max(largest_, own.largest);
  }

  double residual_w() const { return largest_; }

  /// Calls visit(chunk, index, factor) on several threads. The orders must come as 0, 1, 2, ….
  template <class Visitor>
  void for_each(int order, Visitor&& visit) {
    parallel_for(chunks_.size(), [&](std::size_t c) {
      Chunk& own = chunks_[c];
      if (order == 1) own.previous.assign(own.factor.size(), Complex());
      const float scale = order == 0 ? 0 : (order == 1 ? 1 : 2) / largest_;
      for (std::size_t i = 0; order > 0 && i < own.factor.size(); ++i) {
        const Complex turned(own.factor[i].imag(), -own.factor[i].real());
        own.previous[i] += scale * own.residual[i] * turned;
      }
      if (order > 0) own.factor.swap(own.previous);
      for (std::size_t i = 0; i < own.factor.size(); ++i) visit(c, i, own.factor[i]);
    });
  }

 private:
  struct Chunk {
    BulkVector<Complex> factor;
    BulkVector<Complex> previous;
    BulkVector<float> residual;
    float largest = 0;
  };

  std::vector<Chunk> chunks_;
  float largest_ = 0;
};

class Snapshots final : public GroupedOperator {
 public:
  Snapshots(Backend& backend, const SampleSet& samples, SnapshotPlan plan, OperatorFactory factory)
      : GroupedOperator(backend, samples, group_by_time(samples, plan)),
        plan_(std::move(plan)),
        reprojection_(plan_),
        factory_(std::move(factory)) {}

 private:
  void add_adjoint(std::size_t group, SampleSet& samples, double share, Image& /*image*/,
                   const RunContext& context) override {
    TermFactors factors(samples, plan_, plan_.snapshots[group], reprojection_);
    ChunkValues values(samples.size());
    std::ranges::transform(samples, values.begin(), &SampleChunk::value);
    if (sky_.pixels.empty()) sky_ = HostImage(plan_.geometry);
    std::unique_ptr<MeasurementOperator> measurement;
    const int terms = plan_.terms_for(factors.residual_w());
    for (int order = 0; order < terms; ++order) {
      factors.for_each(order, [&](std::size_t c, std::size_t i, Complex factor) {
        samples[c].value[i] = product(values[c][i], factor);
      });
      if (measurement) measurement->reload(context);
      if (!measurement) measurement = factory_(samples, context);
      measurement->adjoint(Values::data(), canvas(), context);
      const StageTimer timer(context, "reproject");
      HostImage copy;
      reprojection_.add_to_sky({plan_.snapshots[group], order, factors.residual_w()},
                               backend().view(canvas(), copy), share, sky_);
    }
  }

  ChunkValues predict(std::size_t group, SampleSet& samples, const Image& model,
                      const RunContext& context) override {
    TermFactors factors(samples, plan_, plan_.snapshots[group], reprojection_);
    if (sky_.pixels.empty()) sky_ = backend().download(model);
    const auto measurement = factory_(samples, context);
    ChunkValues sum(samples.size());
    for (std::size_t c = 0; c < sum.size(); ++c) sum[c].assign(samples[c].size(), Complex());
    const int terms = plan_.terms_for(factors.residual_w());
    for (int order = 0; order < terms; ++order) {
      {
        const StageTimer timer(context, "reproject");
        backend().upload(
            reprojection_.to_canvas({plan_.snapshots[group], order, factors.residual_w()}, sky_),
            canvas());
      }
      const ChunkValues term = measurement->forward(canvas(), context).download(samples);
      factors.for_each(order, [&](std::size_t c, std::size_t i, Complex factor) {
        sum[c][i] += product(term[c][i], std::conj(factor));
      });
    }
    return sum;
  }

  void between_passes(Image* image) override {
    if (image && !sky_.pixels.empty()) backend().upload(sky_, *image);
    sky_ = {};
    canvas_.reset();
  }

  Image& canvas() {
    if (!canvas_) canvas_ = backend().make_image(plan_.canvas.geometry);
    return *canvas_;
  }

  SnapshotPlan plan_;
  Reprojection reprojection_;
  OperatorFactory factory_;
  HostImage sky_;  ///< The sum so far, or the model.
  std::unique_ptr<Image> canvas_;
};

}  // namespace

std::unique_ptr<MeasurementOperator> make_snapshots(Backend& backend, const SampleSet& samples,
                                                    SnapshotPlan plan, OperatorFactory factory) {
  return std::make_unique<Snapshots>(backend, samples, std::move(plan), std::move(factory));
}

}  // namespace uvsplat
