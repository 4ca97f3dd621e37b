#include "compute/methods/direct/direct_operator.hpp"

#include <algorithm>
#include <chrono>
#include <limits>

#include "compute/cpu/cpu_backend.hpp"
#include "compute/methods/direct/fringe_kernels.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat {
namespace {

using namespace direct;
using Exact = std::complex<double>;

constexpr std::size_t batch_blocks = 128;
/// A small image has too few patches to keep the threads busy, so its samples are dealt out too.
constexpr std::size_t min_tasks = 64;

/// Terms in the samples' order, cut into blocks by their count alone, whatever the chunks are.
class TermBatch {
 public:
  /// False, and nothing is added, when the batch is full.
  bool add(const Uvw& uvw, Exact value) {
    if (!blocks_.empty() && merges_with_last(uvw, value)) return true;
    if (blocks_.empty() || blocks_.back().count == block_terms) {
      if (blocks_.size() == batch_blocks) return false;
      blocks_.emplace_back();
    }
    TermBlock& block = blocks_.back();
    const int at = block.count++;
    std::tie(block.u[at], block.v[at], block.w[at]) = std::tie(uvw.u, uvw.v, uvw.w);
    block.real[at] = value.real();
    block.imag[at] = value.imag();
    return true;
  }

  const std::vector<TermBlock>& blocks() const { return blocks_; }
  void clear() { blocks_.clear(); }

 private:
  /// Samples at the very same place have one fringe.
  bool merges_with_last(const Uvw& uvw, Exact value) {
    TermBlock& block = blocks_.back();
    const int last = block.count - 1;
    if (block.u[last] != uvw.u || block.v[last] != uvw.v || block.w[last] != uvw.w) return false;
    block.real[last] += value.real();
    block.imag[last] += value.imag();
    return true;
  }

  std::vector<TermBlock> blocks_;
};

/// The image as it is summed. Each task owns its sums, so their order is the same on any threads.
class ImageSums {
 public:
  explicit ImageSums(const ImageGeometry& geometry)
      : patches_(patches_of_sky(geometry)), shares_((min_tasks - 1) / patches_.size() + 1) {
    for (const Patch& patch : patches_)
      sums_.insert(sums_.end(), shares_, std::vector<Parities>(patch.points.size()));
  }

  void add(const std::vector<TermBlock>& blocks, const RunContext& context) {
    parallel_for(sums_.size(), [&](std::size_t task) {
      for (std::size_t i = task % shares_; i < blocks.size(); i += shares_) {
        context.check_stop();
        add_to_points(blocks[i], patches_[task / shares_], sums_[task].data());
      }
    });
  }

  void write(double scale, HostImage& image) const {
    parallel_for(patches_.size(), [&](std::size_t patch) {
      std::vector<Parities> total(patches_[patch].points.size());
      for (std::size_t task = patch * shares_; task < (patch + 1) * shares_; ++task) {
        for (std::size_t i = 0; i < total.size(); ++i) {
          for (std::size_t part = 0; part < total[i].size(); ++part)
            total[i][part] += scale * sums_[task][i][part];
        }
      }
      unfold(patches_[patch], total, image);
    });
  }

 private:
  std::vector<Patch> patches_;
  std::size_t shares_;
  std::vector<std::vector<Parities>> sums_;
};

/// Predicts the kept samples among a chunk's `first` to `end`, which are at most a block.
void predict(const std::vector<Patch>& model, const SampleChunk& chunk,
             const std::vector<double>& scales, std::size_t first, std::size_t end,
             BulkVector<Exact>& prediction, const RunContext& context) {
  TermBlock terms;
  for (std::size_t i = first; i < end; ++i) {
    if (chunk.weight[i] == 0) continue;
    const Uvw& baseline = chunk.uvw_m[i / scales.size()];
    const double scale = scales[i % scales.size()];
    terms.u[terms.count] = baseline.u * scale;
    terms.v[terms.count] = baseline.v * scale;
    terms.w[terms.count++] = baseline.w * scale;
  }
  for (const Patch& patch : model) {
    context.check_stop();
    add_to_terms(patch, terms);
  }
  for (std::size_t i = first, term = 0; i < end; ++i) {
    if (chunk.weight[i] == 0) continue;
    prediction[i] = {terms.real[term], terms.imag[term]};
    ++term;
  }
}

class DirectOperator final : public MeasurementOperator {
 public:
  DirectOperator(const ImagingPlan& plan, const SampleSet& samples)
      : samples_(samples),
        count_(static_cast<double>(std::max<std::uint64_t>(plan.extent.count, 1))),
        with_remainders_(plan.epsilon < min_single_epsilon) {}

  void reload(const RunContext& /*context*/) override {}
  void rest() override {}

  void adjoint(const Values& values, const ImageList<Image>& images,
               const RunContext& context) override {
    const StageTimer timer(context, "grid");
    const HostValues<double> selected(values, samples_);
    ImageSums sums(images[0].geometry());
    TermBatch batch;
    double total = 0;
    double done = 0;
    for (std::size_t c = 0; c < samples_.size(); ++c) {
      for_each_sample(samples_[c], [&](std::size_t i, const Uvw& uvw) {
        const double weight = samples_[c].weight[i];
        while (!batch.add(uvw, weight * selected.at(samples_[c], c, i))) {
          sums.add(batch.blocks(), context);
          batch.clear();
          context.progress("summing", done / count_);
        }
        total += weight;
        ++done;
      });
    }
    sums.add(batch.blocks(), context);
    context.progress("summing", 1);

    HostImage& host = on_host(images[0]);
    std::ranges::fill(host.pixels, 0.0F);
    host.remainders.assign(with_remainders_ ? host.pixels.size() : 0, 0.0F);
    if (total > 0) sums.write(1 / total, host);
  }

  Values forward(const ImageList<const Image>& models, const RunContext& context) override {
    const StageTimer timer(context, "degrid");
    const std::vector<Patch> patches = patches_of_model(on_host(models[0]));
    const auto prediction = std::make_shared<HostArray<double>>();
    ChunkArrays<double>& predicted = prediction->chunks;
    for (const SampleChunk& chunk : samples_) {
      context.progress("predicting", static_cast<double>(predicted.size()) /
                                         static_cast<double>(samples_.size()));
      BulkVector<Exact>& values = predicted.emplace_back(chunk.size(), Exact{});
      const std::vector<double> scales = chunk.inverse_wavelengths();
      parallel_blocks(chunk.size(), block_terms, [&](std::size_t first, std::size_t end) {
        predict(patches, chunk, scales, first, end, values, context);
      });
    }
    context.progress("predicting", 1);
    return Values::holding(prediction);
  }

 private:
  const SampleSet& samples_;
  double count_;
  bool with_remainders_;
};

/// One thread's time for one term at one point of the quadrant.
double measure_term_seconds() {
  const Patch patch = patches_of_sky({2 * patch_side - 1, 2 * patch_side - 1, 1e-3}).front();
  TermBlock terms{.count = block_terms};
  for (TermBlock::Column* column : {&terms.u, &terms.v, &terms.w, &terms.real}) column->fill(1.7);
  std::vector<Parities> sums(patch.points.size());
  double least = std::numeric_limits<double>::infinity();
  for (int trial = 0; trial < 8; ++trial) {
    const auto start = std::chrono::steady_clock::now();
    add_to_points(terms, patch, sums.data());
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count());
  }
  return least / static_cast<double>(block_terms * sums.size());
}

}  // namespace

ImagingPlan make_direct_plan(const ImageGeometry& geometry, const SampleExtent& extent,
                             double epsilon) {
  check_epsilon(epsilon, min_direct_epsilon);
  return {.geometry = geometry, .extent = extent, .epsilon = epsilon};
}

std::unique_ptr<MeasurementOperator> make_direct_operator(const ImagingPlan& plan,
                                                          const SampleSet& samples) {
  return std::make_unique<DirectOperator>(plan, samples);
}

double direct_seconds(const ImagingPlan& plan) {
  static const double term_seconds = measure_term_seconds();
  const ImageGeometry& geometry = plan.geometry;
  const double points = std::min((geometry.centre_x() + 1.0) * (geometry.centre_y() + 1.0),
                                 pi / 4 * std::pow(1 / geometry.scale_rad + 1, 2));
  return term_seconds * points * static_cast<double>(plan.extent.count) / thread_count();
}

double direct_bytes(const ImagingPlan& plan) {
  constexpr double point_bytes = sizeof(Parities) + sizeof(Patch::Point);
  return point_bytes * static_cast<double>(plan.geometry.pixels()) / 4 +
         sizeof(Exact) * static_cast<double>(plan.extent.count);
}

}  // namespace uvsplat
