#include "compute/methods/idg/idg_operators.hpp"

#include <algorithm>
#include <numeric>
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
  std::vector<BulkVector<Complex>> prediction;  ///< Empty stands for zeros.

  void reload() {
    const double total = total_weight(samples);
    weight_scale = total > 0 ? 1 / total : 0;
    prediction.clear();
  }

  void clear_prediction() {
    prediction.resize(samples.size());
    parallel_for(samples.size(),
                 [&](std::size_t i) { prediction[i].assign(samples[i].size(), {}); });
  }

  void prefetch(const Run& run) const {
    const SampleChunk& chunk = samples[run.chunk];
    const std::size_t start = run.row * chunk.channels() + run.channel;
    __builtin_prefetch(&chunk.value[start]);
    __builtin_prefetch(&chunk.weight[start]);
    if (!prediction.empty()) __builtin_prefetch(&prediction[run.chunk][start]);
  }

  /// Calls visit(chunk, index there, index in the batch, −1 if conjugated and otherwise 1).
  template <class Visitor>
  void for_each_value(const Partition::Share& share, Visitor&& visit) const {
    const std::span<const Run> runs = partition.runs(share);
    parallel_blocks(runs.size(), runs_a_task, [&](std::size_t first, std::size_t end) {
      for (std::size_t index = first; index < end; ++index) {
        prefetch(runs[std::min(index + runs_ahead, end - 1)]);
        const Run& run = runs[index];
        const SampleChunk& chunk = samples[run.chunk];
        const std::size_t start = run.row * chunk.channels() + run.channel;
        const float sign = run.conjugated ? -1 : 1;
        for (std::size_t i = 0; i < run.count; ++i)
          visit(run.chunk, start + i, run.place + i, sign);
      }
    });
  }

  void pack(const Partition::Share& share, Visibilities which, Batch& batch) const {
    const bool subtracts = which == Visibilities::residual && !prediction.empty();
    for_each_value(share, [&](std::size_t chunk, std::size_t from, std::size_t to, float sign) {
      Complex value = which == Visibilities::ones ? 1 : samples[chunk].value[from];
      if (subtracts) value -= prediction[chunk][from];
      value *= static_cast<float>(samples[chunk].weight[from] * weight_scale);
      batch.values[to] = {value.real(), sign * value.imag()};
    });
  }

  void unpack(const Partition::Share& share, const Batch& batch) {
    for_each_value(share, [&](std::size_t chunk, std::size_t to, std::size_t from, float sign) {
      const Complex value = batch.values[from];
      if (samples[chunk].weight[to] > 0)
        prediction[chunk][to] = {value.real(), -sign * value.imag()};
    });
  }
};

class Operators final : public ProductOperators {
 public:
  Operators(Problem problem, Plan plan, std::unique_ptr<Subgridder> subgridder,
            std::unique_ptr<GridTransform> transform, const RunContext& context)
      : problem_(std::move(problem)),
        plan_(std::move(plan)),
        subgridder_(std::move(subgridder)),
        transform_(std::move(transform)) {
    for (int i = 0; i < std::ssize(problem_.samples); ++i) {
      members_.push_back(
          {*problem_.samples[i], Partition(problem_, i, plan_, subgridder_->limits(), context)});
      members_.back().reload();
      alone_.emplace_back(*this, i);
    }
    for (int layer = 0; layer < layers(); ++layer) cells_ = hull(cells_, footprint(all(), layer));
  }

  MeasurementOperator& of(std::size_t product) override { return alone_.at(product); }
  bool leaks() const override { return problem_.leaks(); }

  void adjoint(Visibilities which, std::span<Image* const> images,
               const RunContext& context) override {
    // Ones in every product are no sky's data, so each PSF is its product's own.
    if (leaks() && which != Visibilities::ones) {
      adjoint(all(), which, images, context);
      return;
    }
    for (std::size_t i = 0; i < images.size(); ++i) of(i).adjoint(which, *images[i], context);
  }

  void forward(std::span<const Image* const> models, const RunContext& context) override {
    if (leaks()) {
      forward(all(), models, context);
    } else {
      ProductOperators::forward(models, context);
    }
  }

  void rest() override {
    for (Alone& product : alone_) product.rest();
  }

 private:
  /// A product whose samples see only its own sky.
  class Alone final : public MeasurementOperator {
   public:
    Alone(Operators& owner, int product) : owner_(owner), own_{product, product + 1} {}

    void reload(const RunContext& /*context*/) override { member().reload(); }
    void adjoint(Visibilities which, Image& image, const RunContext& context) override {
      owner_.adjoint(own_, which, std::array{&image}, context);
    }
    void forward(const Image& model, const RunContext& context) override {
      owner_.forward(own_, std::array{&model}, context);
    }
    std::vector<BulkVector<Complex>> prediction() override {
      if (member().prediction.empty()) member().clear_prediction();
      return member().prediction;
    }
    void free_grids() override { owner_.free_grids(); }
    void rest() override {
      free_grids();
      member().prediction.clear();
    }

   private:
    Member& member() { return owner_.members_[own_.begin]; }

    Operators& owner_;
    IndexRange own_;
  };

  void adjoint(IndexRange products, Visibilities which, std::span<Image* const> images,
               const RunContext& context) {
    for (Image* image : images) transform_->clear(*image);
    for (int layer = 0; layer < layers(); ++layer) {
      const CellBox cells = footprint(products, layer);
      if (cells.empty()) continue;
      context.progress("gridding", (layer + 0.5) / layers());
      timed(context, "grid", [&] {
        for (int slot = 0; slot < products.size(); ++slot) subgridder_->clear(grid(), slot, cells);
        for_each_batch(products, layer, context, [&](Member& member, auto& share, auto& skies) {
          member.pack(share, which, batch_);
          subgridder_->spread(batch_, skies, grid());
        });
      });
      timed(context, "transform", [&] {
        for (int slot = 0; slot < products.size(); ++slot)
          transform_->add_to_image(grid(), {layer, slot, cells}, *images[slot], context);
      });
    }
    context.progress("gridding", 1);
  }

  void forward(IndexRange products, std::span<const Image* const> models,
               const RunContext& context) {
    for (int i = products.begin; i < products.end; ++i) members_[i].clear_prediction();
    for (int layer = 0; layer < layers(); ++layer) {
      const CellBox cells = footprint(products, layer);
      if (cells.empty()) continue;
      context.progress("predicting", (layer + 0.5) / layers());
      timed(context, "transform", [&] {
        for (int slot = 0; slot < products.size(); ++slot)
          transform_->from_image(*models[slot], {layer, slot, cells}, grid(), context);
      });
      timed(context, "degrid", [&] {
        for_each_batch(products, layer, context, [&](Member& member, auto& share, auto& skies) {
          subgridder_->collect(batch_, skies, grid());
          member.unpack(share, batch_);
        });
      });
    }
    context.progress("predicting", 1);
  }

  /// Lays out each of the products' batches in turn, and calls visit(member, share, skies).
  template <class Visitor>
  void for_each_batch(IndexRange products, int layer, const RunContext& context, Visitor&& visit) {
    const bool circular = problem_.screens && problem_.screens->circular_feeds();
    for (int i = products.begin; i < products.end; ++i) {
      std::vector<MuellerElement> skies;
      for (int sky = products.begin; sky < products.end; ++sky)
        skies.push_back(mueller_element(problem_.products[i], problem_.products[sky], circular));
      for (const Partition::Share& share : members_[i].partition.layer(layer).shares) {
        context.check_stop();
        members_[i].partition.lay_out(layer, share, batch_);
        visit(members_[i], share, skies);
      }
    }
  }

  template <class Work>
  void timed(const RunContext& context, const char* stage, Work&& work) {
    const StageTimer timer(context, stage);
    work();
    transform_->finish();
  }

  int layers() const { return plan_.grid.planes.count(); }
  IndexRange all() const { return {0, static_cast<int>(members_.size())}; }

  CellBox footprint(IndexRange products, int layer) const {
    CellBox cells;
    for (int i = products.begin; i < products.end; ++i)
      cells = hull(cells, members_[i].partition.layer(layer).footprint);
    return cells;
  }

  Grid& grid() {
    if (!grid_) grid_ = transform_->make_grid(cells_, leaks() ? all().size() : 1);
    return *grid_;
  }

  void free_grids() {
    grid_.reset();
    batch_ = {};
    subgridder_->free_scratch();
    transform_->free_scratch();
  }

  Problem problem_;
  Plan plan_;
  std::unique_ptr<Subgridder> subgridder_;
  std::unique_ptr<GridTransform> transform_;
  std::vector<Member> members_;
  std::vector<Alone> alone_;
  CellBox cells_;
  std::unique_ptr<Grid> grid_;
  Batch batch_;
};

}  // namespace

std::unique_ptr<ProductOperators> make_operators(Problem problem, Plan plan,
                                                 std::unique_ptr<Subgridder> subgridder,
                                                 std::unique_ptr<GridTransform> transform,
                                                 const RunContext& context) {
  return std::make_unique<Operators>(std::move(problem), std::move(plan), std::move(subgridder),
                                     std::move(transform), context);
}

}  // namespace uvsplat::idg
