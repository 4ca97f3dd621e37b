#include "engine/ops/flat_noise.hpp"

namespace uvsplat {
namespace {

class Flattened final : public MeasurementOperator {
 public:
  Flattened(Backend& backend, MeasurementOperator& own, Flattening flattening)
      : backend_(backend), own_(own), flattening_(std::move(flattening)) {}

  void reload(const RunContext& context) override { own_.reload(context); }
  void adjoint(Visibilities which, Image& image, const RunContext& context) override {
    own_.adjoint(which, image, context);
    flatten(image);
  }
  void forward(const Image& model, const RunContext& context) override {
    own_.forward(*true_sky(model), context);
  }
  std::vector<BulkVector<Complex>> prediction() override { return own_.prediction(); }
  void free_grids() override { own_.free_grids(); }
  void rest() override { own_.rest(); }

  void flatten(Image& image) const {
    backend_.apply(PixelOperation::multiply, image, *flattening_.screen,
                   flattening_.adjoint_factor);
  }

  std::unique_ptr<Image> true_sky(const Image& model) const {
    auto sky = backend_.make_image(model.geometry());
    backend_.copy(model, *sky);
    backend_.apply(PixelOperation::multiply, *sky, *flattening_.screen);
    return sky;
  }

 private:
  Backend& backend_;
  MeasurementOperator& own_;
  Flattening flattening_;
};

class FlatNoise final : public ProductOperators {
 public:
  FlatNoise(Backend& backend, std::unique_ptr<ProductOperators> operators,
            std::vector<Flattening> products)
      : operators_(std::move(operators)) {
    for (std::size_t i = 0; i < products.size(); ++i)
      products_.emplace_back(backend, operators_->of(i), std::move(products[i]));
  }

  MeasurementOperator& of(std::size_t product) override { return products_.at(product); }
  bool leaks() const override { return operators_->leaks(); }
  void rest() override { operators_->rest(); }

  void adjoint(Visibilities which, std::span<Image* const> images,
               const RunContext& context) override {
    operators_->adjoint(which, images, context);
    for (std::size_t i = 0; i < images.size(); ++i) products_[i].flatten(*images[i]);
  }

  void forward(std::span<const Image* const> models, const RunContext& context) override {
    if (!leaks()) return ProductOperators::forward(models, context);
    std::vector<std::unique_ptr<Image>> skies(models.size());
    std::vector<const Image*> pointers(models.size());
    for (std::size_t i = 0; i < models.size(); ++i)
      pointers[i] = (skies[i] = products_[i].true_sky(*models[i])).get();
    operators_->forward(pointers, context);
  }

 private:
  std::unique_ptr<ProductOperators> operators_;
  std::vector<Flattened> products_;
};

}  // namespace

std::unique_ptr<ProductOperators> flatten_noise(Backend& backend,
                                                std::unique_ptr<ProductOperators> operators,
                                                std::vector<Flattening> products) {
  return std::make_unique<FlatNoise>(backend, std::move(operators), std::move(products));
}

}  // namespace uvsplat
