#include "compute/methods/projection/projection_gridder.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat::projection {
namespace {

constexpr std::size_t samples_a_task = 1 << 15;
constexpr int weight_steps = 2048;

/// Every pass visits the sets in one order, so dropping the least recently used would drop each
/// just before its turn. Instead the first sets stay, and leave room to make any other.
class KernelCache {
 public:
  KernelCache(const ProjectionPlan& plan, std::span<const KernelSet> sets, Convolver& convolver,
              const BeamPatterns* beams)
      : plan_(plan), sets_(sets), convolver_(convolver), beams_(beams) {
    double all = 0;
    double largest = 0;
    for (const KernelSet& set : sets) {
      all += plan.bytes(set);
      largest = std::max(largest, plan.bytes(set));
    }
    double room = all <= plan.cache_bytes ? all : plan.cache_bytes - largest;
    for (; staying_ < sets.size() && plan.bytes(sets[staying_]) <= room; ++staying_)
      room -= plan.bytes(sets[staying_]);
    tables_.resize(staying_ + 1);
  }

  /// It lasts until the next call.
  const KernelTable& table(std::size_t set, const RunContext& context) {
    std::unique_ptr<KernelTable>& table = tables_[std::min(set, staying_)];
    if (table && (set < staying_ || set == passing_)) return *table;
    table.reset();
    if (screen_pattern_ != sets_[set].pattern) {
      screen_ = make_screen(plan_, beams_, sets_[set].pattern);
      screen_pattern_ = sets_[set].pattern;
    }
    table = convolver_.make_table(sets_[set], screen_, context);
    if (set >= staying_) passing_ = set;
    return *table;
  }

  void fill(const RunContext& context) {
    for (std::size_t set = 0; set < staying_; ++set) table(set, context);
  }

  void clear() {
    for (auto& table : tables_) table.reset();
  }

 private:
  const ProjectionPlan& plan_;
  std::span<const KernelSet> sets_;
  Convolver& convolver_;
  const BeamPatterns* beams_;
  std::size_t staying_ = 0;
  std::size_t passing_ = 0;  ///< The set in the last table.
  std::vector<std::unique_ptr<KernelTable>> tables_;
  int screen_pattern_ = -1;
  std::vector<ScreenPoint> screen_;
};

class ProjectionGridder final : public Gridder {
 public:
  ProjectionGridder(ProjectionPlan plan, const OperatorRequest& request, std::size_t product,
                    std::unique_ptr<Convolver> convolver, const RunContext& context)
      : plan_(std::move(plan)),
        samples_(*request.samples[product]),
        beams_(request.beams.empty() ? nullptr : request.beams[product]),
        layout_(plan_, samples_, beams_.get(), convolver->dealing(), context),
        convolver_(std::move(convolver)),
        cache_(plan_, layout_.sets, *convolver_, beams_.get()),
        weights_(plan_.grid.planes.tabulate_weights(weight_steps + 1)),
        total_weight_(total_weight(samples_)) {
    convolver_->take_places(layout_.places);
    if (request.benchmark) cache_.fill(context);
  }

  int planes_per_pass() const override { return 1; }

  CellBox footprint(int plane) const override {
    CellBox cells;
    for (const Batch& batch : batches_on(plane)) cells = hull(cells, batch.cells);
    return with_even_ends(cells);
  }

  void reload() override { total_weight_ = total_weight(samples_); }

  void select(const Values& values) override {
    // The last sum goes before the next one takes its memory.
    selected_ = {};
    selected_ = {values, samples_};
  }

  void grid(IndexRange planes, Grid& grid, const RunContext& context) override {
    const double scale = total_weight_ > 0 ? 1 / total_weight_ : 0;
    const PassValues pass = pass_on(planes.begin);
    for_each_sample_on(planes.begin, [&](std::size_t sample, float share) {
      const Origin& origin = layout_.origins[sample];
      const SampleChunk& chunk = samples_[origin.chunk];
      const Complex value = selected_.at(chunk, origin.chunk, origin.index);
      pass.values[sample - pass.first] =
          product(origin.conjugated ? std::conj(value) : value, origin.turn) *
          static_cast<float>(scale * chunk.weight[origin.index] * share);
    });
    convolver_->begin_grid(pass, grid, footprint(planes.begin));
    for (const std::span<const Batch> run : runs_by_set(planes.begin))
      convolver_->grid(cache_.table(run.front().set, context), run, grid, context);
  }

  Values start_prediction() override {
    HostArray<float>::renew(predicted_, samples_);
    return Values::holding(predicted_);
  }

  void degrid(IndexRange planes, const Grid& grid, const RunContext& context) override {
    const PassValues pass = pass_on(planes.begin);
    convolver_->begin_degrid(pass);
    for (const std::span<const Batch> run : runs_by_set(planes.begin))
      convolver_->degrid(cache_.table(run.front().set, context), run, grid, context);
    convolver_->end_degrid();
    for_each_sample_on(planes.begin, [&](std::size_t sample, float share) {
      const Origin& origin = layout_.origins[sample];
      const Complex sum = product(pass.values[sample - pass.first], origin.turn) * share;
      predicted_->chunks[origin.chunk][origin.index] += origin.conjugated ? sum : std::conj(sum);
    });
  }

  /// The kernels go too, so that the cap holds however many operators take turns.
  void free_scratch() override {
    cache_.clear();
    convolver_->free_scratch();
    values_ = BulkVector<Complex>();
    selected_ = {};
    predicted_.reset();
  }

 private:
  std::span<const Batch> batches_on(int plane) const {
    const int first_slab = plane - plan_.grid.planes.touched + 1;
    return {std::ranges::lower_bound(layout_.batches, first_slab, {}, &Batch::slab),
            std::ranges::upper_bound(layout_.batches, plane, {}, &Batch::slab)};
  }

  std::vector<std::span<const Batch>> runs_by_set(int plane) const {
    std::vector<std::span<const Batch>> runs;
    for (std::span rest = batches_on(plane); !rest.empty();
         rest = rest.subspan(runs.back().size())) {
      runs.emplace_back(rest.begin(), std::ranges::find_if(rest, [&](const Batch& batch) {
                          return batch.set != rest.front().set || batch.slab != rest.front().slab;
                        }));
    }
    std::ranges::stable_sort(runs, {}, [](const auto& run) { return run.front().set; });
    return runs;
  }

  PassValues pass_on(int plane) {
    const std::span<const Batch> batches = batches_on(plane);
    const std::size_t first = batches.front().first / PassValues::alignment * PassValues::alignment;
    values_.resize(batches.back().first + batches.back().count - first);
    return {first, values_};
  }

  /// Calls visit(sample, the plane's share of it).
  template <class Visitor>
  void for_each_sample_on(int plane, Visitor&& visit) const {
    const std::span<const Batch> batches = batches_on(plane);
    const std::size_t step = samples_a_task * batches.size() / values_.size() + 1;
    parallel_blocks(batches.size(), step, [&](std::size_t first, std::size_t end) {
      for (const Batch& batch : batches.subspan(first, end - first)) {
        const int touched = plane - batch.slab;
        for (std::size_t i = batch.first; i < batch.first + batch.count; ++i) {
          const double place = static_cast<double>(layout_.places[i].in_slab) * weight_steps;
          const int row = std::min(static_cast<int>(place), weight_steps - 1);
          const double low = weights_[row][touched];
          visit(i, static_cast<float>(low + (place - row) * (weights_[row + 1][touched] - low)));
        }
      }
    });
  }

  ProjectionPlan plan_;
  const SampleSet& samples_;
  std::shared_ptr<const BeamPatterns> beams_;
  SampleLayout layout_;
  std::unique_ptr<Convolver> convolver_;
  KernelCache cache_;
  std::vector<std::vector<double>> weights_;  ///< Of the planes of w-stacking, across a slab.
  double total_weight_;
  HostValues<float> selected_;
  BulkVector<Complex> values_;
  std::shared_ptr<HostArray<float>> predicted_;
};

}  // namespace

std::unique_ptr<Gridder> make_projection_gridder(const ProjectionPlan& plan,
                                                 const OperatorRequest& request,
                                                 std::size_t product,
                                                 std::unique_ptr<Convolver> convolver,
                                                 const RunContext& context) {
  return std::make_unique<ProjectionGridder>(plan, request, product, std::move(convolver), context);
}

}  // namespace uvsplat::projection
