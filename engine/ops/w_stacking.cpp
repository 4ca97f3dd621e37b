#include "engine/ops/w_stacking.hpp"

#include <utility>
#include <vector>

namespace uvsplat {
namespace {

class WStacking final : public MeasurementOperator {
 public:
  WStacking(int plane_count, std::unique_ptr<Gridder> gridder,
            std::unique_ptr<GridTransform> transform)
      : plane_count_(plane_count), gridder_(std::move(gridder)), transform_(std::move(transform)) {
    const int slots = std::min(gridder_->planes_per_pass(), plane_count);

    for (int first = 0; first < plane_count; first += slots) {
      Pass pass{{first, std::min(first + slots, plane_count)}};
      for (int plane = pass.planes.begin; plane < pass.planes.end; ++plane) {
        const CellBox footprint = gridder_->footprint(plane);
        if (footprint.empty()) continue;
        pass.occupied.push_back({plane, plane - first, footprint});
        cells_ = hull(cells_, footprint);
      }
      if (!pass.occupied.empty()) passes_.push_back(pass);
    }
    slots_ = has_room_for_psf() ? gridder_->planes_per_pass() : slots;
  }

  void reload(const RunContext& context) override {
    const StageTimer timer(context, "prepare");
    gridder_->reload();
  }

  void adjoint(Visibilities which, Image& image, const RunContext& context) override {
    timed(context, "grid", [&] {
      transform_->clear(image);
      gridder_->select(which);
    });
    for (const Pass& pass : passes_) {
      timed(context, "grid", [&] { gridder_->grid(pass.planes, grid(), context); });
      for (const GridTransform::Plane& plane : pass.occupied) {
        context.progress("gridding", (plane.index + 0.5) / plane_count_);
        timed(context, "transform",
              [&] { transform_->add_to_image(grid(), plane, image, context); });
      }
    }
    context.progress("gridding", 1);
  }

  void dirty_and_psf(Image& dirty, Image& psf, const RunContext& context) override {
    if (!has_room_for_psf()) {
      MeasurementOperator::dirty_and_psf(dirty, psf, context);
      return;
    }
    gridder_->select_data_and_ones();
    transform_->clear(dirty);
    transform_->clear(psf);
    for (const Pass& pass : passes_) {
      timed(context, "grid", [&] { gridder_->grid(pass.planes, grid(), context); });
      for (GridTransform::Plane plane : pass.occupied) {
        timed(context, "transform", [&] {
          transform_->add_to_image(grid(), plane, dirty, context);
          plane.slot += gridder_->planes_per_pass() / 2;
          transform_->add_to_image(grid(), plane, psf, context);
        });
      }
    }
  }

  void forward(const Image& model, const RunContext& context) override {
    gridder_->clear_prediction();
    for (const Pass& pass : passes_) {
      for (const GridTransform::Plane& plane : pass.occupied) {
        context.progress("predicting", (plane.index + 0.5) / plane_count_);
        timed(context, "transform", [&] { transform_->from_image(model, plane, grid(), context); });
      }
      timed(context, "degrid", [&] { gridder_->degrid(pass.planes, grid(), context); });
    }
    context.progress("predicting", 1);
  }

  std::vector<BulkVector<Complex>> prediction() override { return gridder_->prediction(); }

  void free_grids() override {
    grid_.reset();
    gridder_->free_scratch();
    transform_->free_scratch();
  }

  void rest() override {
    free_grids();
    gridder_->free_prediction();
  }

 private:
  struct Pass {
    IndexRange planes;
    std::vector<GridTransform::Plane> occupied;
  };

  Grid& grid() {
    if (!grid_) grid_ = transform_->make_grid(cells_, slots_);
    return *grid_;
  }

  bool has_room_for_psf() const {
    return gridder_->grids_psf_alongside() && 2 * plane_count_ <= gridder_->planes_per_pass();
  }

  template <class Work>
  void timed(const RunContext& context, const char* stage, Work&& work) {
    const StageTimer timer(context, stage);
    work();
    transform_->finish();
  }

  int plane_count_;
  std::unique_ptr<Gridder> gridder_;
  std::unique_ptr<GridTransform> transform_;
  CellBox cells_;
  int slots_;
  std::unique_ptr<Grid> grid_;
  std::vector<Pass> passes_;
};

}  // namespace

std::unique_ptr<MeasurementOperator> make_w_stacking(int plane_count,
                                                     std::unique_ptr<Gridder> gridder,
                                                     std::unique_ptr<GridTransform> transform) {
  return std::make_unique<WStacking>(plane_count, std::move(gridder), std::move(transform));
}

}  // namespace uvsplat
