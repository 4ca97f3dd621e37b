#include "compute/methods/stacking/w_stacking.hpp"

#include <utility>
#include <vector>

namespace uvsplat {
namespace {

class WStacking final : public MeasurementOperator {
 public:
  WStacking(int plane_count, int products, std::unique_ptr<Gridder> gridder,
            std::unique_ptr<GridTransform> transform)
      : plane_count_(plane_count), gridder_(std::move(gridder)), transform_(std::move(transform)) {
    for (int product = 0; product < products; ++product) {
      gridder_->choose({product, product + 1});
      for (int plane = 0; plane < plane_count; ++plane)
        cells_ = hull(cells_, gridder_->footprint(plane));
    }
    gridder_->choose({0, gridder_->products_per_pass()});
    slots_ = gridder_->planes_per_pass();
    if (!has_room_for_psf()) slots_ = std::min(slots_, products * plane_count);
  }

  Values forward(const ImageList<const Image>& models, const RunContext& context) override {
    Values all;
    for (const auto& together : models.split(leaks() ? models.size() : 1)) {
      gridder_->choose(together.products());
      all += gridder_->start_prediction();
      for (const Pass& pass : passes(together.size())) {
        for (GridTransform::Plane plane : pass.occupied) {
          context.progress("predicting", (plane.index + 0.5) / plane_count_);
          for (const Image* model : together.images) {
            timed(context, "transform",
                  [&] { transform_->from_image(*model, plane, grid(), context); });
            plane.slot += pass.planes.size();
          }
        }
        timed(context, "degrid", [&] { gridder_->degrid(pass.planes, grid(), context); });
      }
      context.progress("predicting", 1);
    }
    return all;
  }

  void adjoint(const Values& values, const ImageList<Image>& images,
               const RunContext& context) override {
    for (const auto& together : images.split(gridder_->products_per_pass())) {
      gridder_->choose(together.products());
      timed(context, "grid", [&] {
        for (Image* image : together.images) transform_->clear(*image);
        gridder_->select(values);
      });
      add_selected(together.images, false, context);
      gridder_->deselect();
    }
  }

  void dirty_and_psf(Image& dirty, Image& psf, const RunContext& context) override {
    if (!has_room_for_psf()) return MeasurementOperator::dirty_and_psf(dirty, psf, context);
    gridder_->select_data_and_ones();
    transform_->clear(dirty);
    transform_->clear(psf);
    add_selected({&dirty, &psf}, true, context);
  }

  bool leaks() const override { return gridder_->leaks(); }

  void reload(const RunContext& context) override {
    const StageTimer timer(context, "prepare");
    gridder_->reload();
  }

  void rest() override {
    grid_.reset();
    gridder_->free_scratch();
    transform_->free_scratch();
  }

 private:
  struct Pass {
    IndexRange planes;
    std::vector<GridTransform::Plane> occupied;
  };

  std::vector<Pass> passes(int products) const {
    const int step = gridder_->planes_per_pass() / products;
    std::vector<Pass> all;
    for (int first = 0; first < plane_count_; first += step) {
      Pass pass{{first, std::min(first + step, plane_count_)}};
      for (int plane = pass.planes.begin; plane < pass.planes.end; ++plane) {
        const CellBox footprint = gridder_->footprint(plane);
        if (!footprint.empty()) pass.occupied.push_back({plane, plane - first, footprint});
      }
      if (!pass.occupied.empty()) all.push_back(pass);
    }
    return all;
  }

  /// Each image's planes follow those of the one before, or the PSF's start half-way along the
  /// slots.
  void add_selected(const std::vector<Image*>& images, bool with_psf, const RunContext& context) {
    for (const Pass& pass : passes(static_cast<int>(images.size()))) {
      timed(context, "grid", [&] { gridder_->grid(pass.planes, grid(), context); });
      for (GridTransform::Plane plane : pass.occupied) {
        context.progress("gridding", (plane.index + 0.5) / plane_count_);
        for (Image* image : images) {
          timed(context, "transform",
                [&] { transform_->add_to_image(grid(), plane, *image, context); });
          plane.slot += with_psf ? slots_ / 2 : pass.planes.size();
        }
      }
    }
    context.progress("gridding", 1);
  }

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
  int slots_ = 0;
  std::unique_ptr<Gridder> gridder_;
  std::unique_ptr<GridTransform> transform_;
  CellBox cells_;
  std::unique_ptr<Grid> grid_;
};

}  // namespace

std::unique_ptr<MeasurementOperator> make_w_stacking(int plane_count,
                                                     std::unique_ptr<Gridder> gridder,
                                                     std::unique_ptr<GridTransform> transform,
                                                     int products) {
  return std::make_unique<WStacking>(plane_count, products, std::move(gridder),
                                     std::move(transform));
}

}  // namespace uvsplat
