#include "compute/methods/stacking/w_stacking.hpp"

#include <array>
#include <utility>
#include <vector>

namespace uvsplat {
namespace {

class WStacking final : public MeasurementOperator {
 public:
  WStacking(int plane_count, int products, std::unique_ptr<Gridder> gridder,
            std::unique_ptr<GridTransform> transform)
      : plane_count_(plane_count),
        products_(products),
        gridder_(std::move(gridder)),
        transform_(std::move(transform)) {
    for (int plane = 0; plane < plane_count; ++plane)
      cells_ = hull(cells_, gridder_->footprint(plane));
  }

  void reload(const RunContext& context) override {
    const StageTimer timer(context, "prepare");
    gridder_->reload();
  }

  void adjoint(Visibilities which, Image& image, const RunContext& context) override {
    adjoint_together(which, std::array{&image}, context);
  }

  /// An image for each product that the gridder is set to.
  void adjoint_together(Visibilities which, std::span<Image* const> images,
                        const RunContext& context) {
    timed(context, "grid", [&] {
      for (Image* image : images) transform_->clear(*image);
      gridder_->select(which);
    });
    for (const Pass& pass : passes(static_cast<int>(images.size()))) {
      timed(context, "grid", [&] { gridder_->grid(pass.planes, grid(), context); });
      for (GridTransform::Plane plane : pass.occupied) {
        context.progress("gridding", (plane.index + 0.5) / plane_count_);
        for (Image* image : images) {
          timed(context, "transform",
                [&] { transform_->add_to_image(grid(), plane, *image, context); });
          plane.slot += pass.planes.size();
        }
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
    for (const Pass& pass : passes(1)) {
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
    for (const Pass& pass : passes(1)) {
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

  Grid& grid() {
    if (grid_) return *grid_;
    const int most = gridder_->planes_per_pass();
    grid_ = transform_->make_grid(
        cells_, has_room_for_psf() ? most : std::min(most, products_ * plane_count_));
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
  int products_;
  std::unique_ptr<Gridder> gridder_;
  std::unique_ptr<GridTransform> transform_;
  CellBox cells_;
  std::unique_ptr<Grid> grid_;
};

/// One product of a stack that several share.
class OneProduct final : public MeasurementOperator {
 public:
  OneProduct(WStacking& stack, ProductGridder& gridder, int product)
      : stack_(stack), gridder_(gridder), product_(product) {}

  void reload(const RunContext& context) override { chosen().reload(context); }
  void adjoint(Visibilities which, Image& image, const RunContext& context) override {
    chosen().adjoint(which, image, context);
  }
  void forward(const Image& model, const RunContext& context) override {
    chosen().forward(model, context);
  }
  std::vector<BulkVector<Complex>> prediction() override { return chosen().prediction(); }
  void free_grids() override { stack_.free_grids(); }
  void rest() override { chosen().rest(); }

 private:
  WStacking& chosen() {
    gridder_.choose({product_, product_ + 1});
    return stack_;
  }

  WStacking& stack_;
  ProductGridder& gridder_;
  int product_;
};

class SharedStacking final : public ProductOperators {
 public:
  SharedStacking(int plane_count, int products, std::unique_ptr<ProductGridder> gridder,
                 std::unique_ptr<GridTransform> transform)
      : gridder_(*gridder),
        stack_(plane_count, products, std::move(gridder), std::move(transform)) {
    for (int i = 0; i < products; ++i) products_.emplace_back(stack_, gridder_, i);
  }

  MeasurementOperator& of(std::size_t product) override { return products_.at(product); }

  void adjoint(Visibilities which, std::span<Image* const> images,
               const RunContext& context) override {
    const auto count = static_cast<int>(images.size());
    for (int first = 0; first < count; first += gridder_.products_per_pass()) {
      const IndexRange together{first, std::min(first + gridder_.products_per_pass(), count)};
      gridder_.choose(together);
      stack_.adjoint_together(which, images.subspan(first, together.size()), context);
    }
  }

  void rest() override {
    for (OneProduct& product : products_) product.rest();
  }

 private:
  ProductGridder& gridder_;
  WStacking stack_;
  std::vector<OneProduct> products_;
};

}  // namespace

std::unique_ptr<MeasurementOperator> make_w_stacking(int plane_count,
                                                     std::unique_ptr<Gridder> gridder,
                                                     std::unique_ptr<GridTransform> transform) {
  return std::make_unique<WStacking>(plane_count, 1, std::move(gridder), std::move(transform));
}

std::unique_ptr<ProductOperators> make_shared_w_stacking(int plane_count, int products,
                                                         std::unique_ptr<ProductGridder> gridder,
                                                         std::unique_ptr<GridTransform> transform) {
  return std::make_unique<SharedStacking>(plane_count, products, std::move(gridder),
                                          std::move(transform));
}

}  // namespace uvsplat
