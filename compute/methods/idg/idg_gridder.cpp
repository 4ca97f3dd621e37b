#include "compute/methods/idg/idg_gridder.hpp"

#include <algorithm>
#include <utility>

#include "compute/methods/idg/partition.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::idg {
namespace {

constexpr std::size_t runs_a_task = 2048;

/// One product's samples.
struct Member {
  const SampleSet& samples;
  Partition partition;
  double weight_scale = 0;
  HostValues<float> selected;
  std::shared_ptr<HostArray<float>> prediction;

  void reload() {
    const double total = total_weight(samples);
    weight_scale = total > 0 ? 1 / total : 0;
  }

  void prefetch(const Run& run, const ChunkValues* also) const {
    const SampleChunk& chunk = samples[run.chunk];
    const std::size_t start = run.row * chunk.channels() + run.channel;
    __builtin_prefetch(&chunk.value[start]);
    __builtin_prefetch(&chunk.weight[start]);
    if (also) __builtin_prefetch(&(*also)[run.chunk][start]);
  }

  /// Calls visit(chunk, index there, index in the batch, −1 if conjugated and otherwise 1). It
  /// fetches ahead in the samples, and in `also` unless that is null.
  template <class Visitor>
  void for_each_value(const Partition::Share& share, const ChunkValues* also,
                      Visitor&& visit) const {
    const std::span<const Run> runs = partition.runs(share);
    parallel_blocks(runs.size(), runs_a_task, [&](std::size_t first, std::size_t end) {
      for (std::size_t index = first; index < end; ++index) {
        prefetch(runs[std::min(index + runs_ahead, end - 1)], also);
        const Run& run = runs[index];
        const SampleChunk& chunk = samples[run.chunk];
        const std::size_t start = run.row * chunk.channels() + run.channel;
        const float sign = run.conjugated ? -1 : 1;
        for (std::size_t i = 0; i < run.count; ++i)
          visit(run.chunk, start + i, run.place + i, sign);
      }
    });
  }

  void pack(const Partition::Share& share, Batch& batch) const {
    const ChunkValues* also =
        selected.evaluated.empty() ? selected.subtracted : &selected.evaluated;
    for_each_value(share, also,
                   [&](std::size_t chunk, std::size_t from, std::size_t to, float sign) {
                     Complex value = selected.at(samples[chunk], chunk, from);
                     value *= static_cast<float>(samples[chunk].weight[from] * weight_scale);
                     batch.values[to] = {value.real(), sign * value.imag()};
                   });
  }

  void unpack(const Partition::Share& share, const Batch& batch) {
    ChunkValues& target = prediction->chunks;
    for_each_value(share, &target,
                   [&](std::size_t chunk, std::size_t to, std::size_t from, float sign) {
                     const Complex value = batch.values[from];
                     if (samples[chunk].weight[to] > 0)
                       target[chunk][to] = {value.real(), -sign * value.imag()};
                   });
  }
};

/// A pass is one w-layer, with a slot for the sky of each chosen product.
class IdgGridder final : public Gridder {
 public:
  IdgGridder(OperatorRequest request, Plan plan, std::unique_ptr<Subgridder> subgridder,
             const RunContext& context)
      : request_(std::move(request)), plan_(std::move(plan)), subgridder_(std::move(subgridder)) {
    for (int i = 0; i < std::ssize(request_.samples); ++i) {
      members_.push_back(
          {*request_.samples[i], Partition(request_, i, plan_, subgridder_->limits(), context)});
      members_.back().reload();
    }
  }

  int planes_per_pass() const override { return chosen_.size(); }
  int products_per_pass() const override { return leaks() ? static_cast<int>(members_.size()) : 1; }
  void choose(IndexRange products) override { chosen_ = products; }
  bool leaks() const override { return request_.leaks(); }

  CellBox footprint(int layer) const override {
    CellBox cells;
    for (int i = chosen_.begin; i < chosen_.end; ++i)
      cells = hull(cells, members_[i].partition.layer(layer).footprint);
    return cells;
  }

  void reload() override {
    for (Member& member : members_) member.reload();
  }

  void select(const Values& values) override {
    for (Member& member : members_) member.selected = {};
    for (int i = chosen_.begin; i < chosen_.end; ++i)
      members_[i].selected = {values, members_[i].samples, i};
  }

  void grid(IndexRange layers, Grid& grid, const RunContext& context) override {
    for (int slot = 0; slot < chosen_.size(); ++slot)
      subgridder_->clear(grid, slot, footprint(layers.begin));
    for_each_batch(layers.begin, context, [&](Member& member, auto& share, auto& skies) {
      member.pack(share, batch_);
      subgridder_->spread(batch_, skies, grid);
    });
  }

  Values start_prediction() override {
    Values all;
    for (int i = chosen_.begin; i < chosen_.end; ++i) {
      HostArray<float>::renew(members_[i].prediction, members_[i].samples);
      all += Values::holding(members_[i].prediction, i);
    }
    return all;
  }

  void degrid(IndexRange layers, const Grid& grid, const RunContext& context) override {
    for_each_batch(layers.begin, context, [&](Member& member, auto& share, auto& skies) {
      subgridder_->collect(batch_, skies, grid);
      member.unpack(share, batch_);
    });
  }

  void free_scratch() override {
    for (Member& member : members_) {
      member.selected = {};
      member.prediction.reset();
    }
    batch_ = {};
    subgridder_->free_scratch();
  }

 private:
  /// Lays out each of the chosen products' batches in turn, and calls visit(member, share, skies).
  template <class Visitor>
  void for_each_batch(int layer, const RunContext& context, Visitor&& visit) {
    const bool circular = request_.screens && request_.screens->circular_feeds();
    for (int i = chosen_.begin; i < chosen_.end; ++i) {
      std::vector<MuellerElement> skies;
      for (int sky = chosen_.begin; sky < chosen_.end; ++sky)
        skies.push_back(mueller_element(request_.products[i], request_.products[sky], circular));
      for (const Partition::Share& share : members_[i].partition.layer(layer).shares) {
        context.check_stop();
        members_[i].partition.lay_out(layer, share, batch_);
        visit(members_[i], share, skies);
      }
    }
  }

  OperatorRequest request_;
  Plan plan_;
  std::unique_ptr<Subgridder> subgridder_;
  std::vector<Member> members_;
  IndexRange chosen_{0, 1};
  Batch batch_;
};

}  // namespace

std::unique_ptr<Gridder> make_gridder(OperatorRequest request, Plan plan,
                                      std::unique_ptr<Subgridder> subgridder,
                                      const RunContext& context) {
  return std::make_unique<IdgGridder>(std::move(request), std::move(plan), std::move(subgridder),
                                      context);
}

}  // namespace uvsplat::idg
