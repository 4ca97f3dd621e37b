#include "compute/opengl/gl_gridder.hpp"

#include <algorithm>

#include "compute/cpu/cpu_grid.hpp"
#include "engine/core/parallel.hpp"
#include "engine/raster/opengl/sprite_canvas.hpp"
#include "engine/raster/sprites.hpp"

namespace uvsplat {
namespace {

using namespace raster;
using HostGrid = cpu::CpuGrid<float>;

/// Calls visit(u) for each row, on all the threads.
template <class Visitor>
void for_each_row(IndexRange rows, Visitor&& visit) {
  parallel_blocks(rows.size(), 128, [&](std::size_t first, std::size_t end) {
    for (std::size_t row = first; row < end; ++row) visit(rows.begin + static_cast<int>(row));
  });
}

/// All that has to be made, used and destroyed with the context current.
class Pipeline {
 public:
  Pipeline(gl::Context& gl, const ImagingPlan& plan, const SpriteLayout& layout,
           const SampleSet& samples, const RunContext& context)
      : touched_(plan.planes.touched),
        samples_(gl, programs_, samples, plan, layout, context),
        canvas_(gl, programs_, plan, layout),
        footprints_(plane_footprints(samples_.batches(), plan.planes)) {}

  gl::SampleBuffers& samples() { return samples_; }
  CellBox footprint(int plane) const { return footprints_[plane]; }

  /// Returns the device's seconds, as does degrid.
  double grid(IndexRange planes, HostGrid& grid, const RunContext& context) {
    for (int slot = 0; slot < planes.size(); ++slot)
      grid.clear(slot, footprints_[planes.begin + slot]);
    gl::Stopwatch stopwatch;
    const std::vector<Batch>& batches = samples_.batches();
    for (int first = 0, end = 0; first < std::ssize(batches); first = end) {
      while (end < std::ssize(batches) && batches[end].tile == batches[first].tile) ++end;
      const CellBox tile = cells_touched({first, end}, planes);
      if (tile.empty()) continue;
      stopwatch.start();
      draw_tile({first, end}, tile, planes, context);
      stopwatch.stop();
      add_tile(tile, planes, grid);
    }
    return stopwatch.take_seconds();
  }

  double degrid(IndexRange planes, const HostGrid& grid, const RunContext& context) {
    gl::Stopwatch stopwatch;
    for (int i = 0; i < std::ssize(samples_.batches()); ++i) {
      context.check_stop();
      const Batch& batch = samples_.batches()[i];
      const CellBox needed = cells_touched({i, i + 1}, planes);
      if (needed.empty()) continue;
      for (int slot = 0; slot < planes.size(); ++slot) {
        const CellBox cells = overlap(needed, footprints_[planes.begin + slot]);
        if (cells.empty()) continue;
        canvas_.load(batch, cells, slot, grid.at(slot, cells.u.begin, cells.v.begin), grid.pitch());
      }
      stopwatch.start();
      for (const SlabPart& slab : batch.slabs) canvas_.gather(samples_.arrays(i), slab, planes);
      stopwatch.stop();
      glFlush();
    }
    return stopwatch.take_seconds();
  }

 private:
  CellBox cells_touched(IndexRange batches, IndexRange planes) const {
    CellBox cells;
    for (int i = batches.begin; i < batches.end; ++i)
      cells = hull(cells, samples_.batches()[i].cells_in(planes, touched_));
    return cells;
  }

  void draw_tile(IndexRange batches, const CellBox& tile, IndexRange planes,
                 const RunContext& context) {
    canvas_.begin_tile(tile, planes.size());
    for (int i = batches.begin; i < batches.end; ++i) {
      const Batch& batch = samples_.batches()[i];
      for (const SpriteGroup& round : draws_touching(batch, planes, touched_)) {
        context.check_stop();
        canvas_.add_round(batch, samples_.arrays(i), round, planes);
      }
      // A driver resets a GPU that takes too long over one submission.
      glFlush();
    }
  }

  /// Tiles overlap in their guard bands, so they are added and not copied.
  void add_tile(const CellBox& tile, IndexRange planes, HostGrid& grid) const {
    for (int slot = 0; slot < planes.size(); ++slot) {
      const CellBox cells = overlap(tile, footprints_[planes.begin + slot]);
      if (cells.empty()) continue;
      canvas_.read_tile(slot, [&](const Complex* sums) {
        for_each_row(cells.u, [&](int u) {
          const Complex* from =
              sums + (u - tile.u.begin) * tile.v.size() + (cells.v.begin - tile.v.begin);
          Complex* to = grid.at(slot, u, cells.v.begin);
          std::transform(from, from + cells.v.size(), to, to, std::plus());
        });
      });
    }
  }

  int touched_;
  gl::Programs programs_;
  gl::SampleBuffers samples_;
  gl::SpriteCanvas canvas_;
  std::vector<CellBox> footprints_;
};

/// Takes the context for the length of each call, so that any thread can make the next.
class GlGridder final : public Gridder {
 public:
  GlGridder(gl::Context& gl, double& seconds, const ImagingPlan& plan, const SampleSet& samples,
            const RunContext& context)
      : gl_(gl), seconds_(seconds), layout_(plan, gl.info()) {
    in_context([&] {
      auto pipeline = std::make_unique<Pipeline>(gl, plan, layout_, samples, context);
      gl::check_errors();
      pipeline_ = std::move(pipeline);
    });
  }

  ~GlGridder() override {
    try {
      in_context([&] { pipeline_.reset(); });
    } catch (const std::exception&) {
      // A lost context takes its objects with it.
      std::ignore = pipeline_.release();
    }
  }

  int planes_per_pass() const override { return layout_.planes_per_pass; }
  CellBox footprint(int plane) const override { return pipeline_->footprint(plane); }

  void reload() override {
    in_context([&] { pipeline_->samples().reload(); });
  }

  void select(const Values& values) override {
    in_context([&] { pipeline_->samples().select(values.of(0)); });
  }

  void grid(IndexRange planes, Grid& grid, const RunContext& context) override {
    auto& cells = dynamic_cast<HostGrid&>(grid);
    in_context([&] { seconds_ += pipeline_->grid(planes, cells, context); });
  }

  Values start_prediction() override {
    Values prediction;
    in_context([&] { prediction = pipeline_->samples().start_prediction(); });
    return prediction;
  }

  void degrid(IndexRange planes, const Grid& grid, const RunContext& context) override {
    const auto& cells = dynamic_cast<const HostGrid&>(grid);
    in_context([&] { seconds_ += pipeline_->degrid(planes, cells, context); });
  }

  void free_scratch() override {
    in_context([&] { pipeline_->samples().free_scratch(); });
  }

 private:
  template <class Work>
  void in_context(Work&& work) {
    const gl::Current current(gl_);
    work();
    gl::check_errors();
  }

  gl::Context& gl_;
  double& seconds_;
  SpriteLayout layout_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace

std::unique_ptr<Gridder> make_gl_gridder(gl::Context& gl, double& seconds, const ImagingPlan& plan,
                                         const SampleSet& samples, const RunContext& context) {
  return std::make_unique<GlGridder>(gl, seconds, plan, samples, context);
}

}  // namespace uvsplat
