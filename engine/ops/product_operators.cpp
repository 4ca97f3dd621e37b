#include "engine/ops/product_operators.hpp"

#include <utility>

namespace uvsplat {
namespace {

/// An operator that has the one before it free its grids, so that only one set is ever held.
class TakingTurns final : public MeasurementOperator {
 public:
  TakingTurns(std::unique_ptr<MeasurementOperator> own, MeasurementOperator*& at_work)
      : own_(std::move(own)), at_work_(at_work) {}

  void reload(const RunContext& context) override { own_->reload(context); }
  void adjoint(Visibilities which, Image& image, const RunContext& context) override {
    take_turn().adjoint(which, image, context);
  }
  void dirty_and_psf(Image& dirty, Image& psf, const RunContext& context) override {
    take_turn().dirty_and_psf(dirty, psf, context);
  }
  void forward(const Image& model, const RunContext& context) override {
    take_turn().forward(model, context);
  }
  std::vector<BulkVector<Complex>> prediction() override { return own_->prediction(); }
  void free_grids() override { own_->free_grids(); }
  void rest() override { own_->rest(); }

 private:
  MeasurementOperator& take_turn() {
    if (at_work_ && at_work_ != own_.get()) at_work_->free_grids();
    at_work_ = own_.get();
    return *own_;
  }

  std::unique_ptr<MeasurementOperator> own_;
  MeasurementOperator*& at_work_;
};

class SeparateOperators final : public ProductOperators {
 public:
  explicit SeparateOperators(std::vector<std::unique_ptr<MeasurementOperator>> operators) {
    for (auto& own : operators)
      operators_.push_back(std::make_unique<TakingTurns>(std::move(own), at_work_));
  }

  MeasurementOperator& of(std::size_t product) override { return *operators_.at(product); }
  void adjoint(Visibilities which, std::span<Image* const> images,
               const RunContext& context) override {
    for (std::size_t i = 0; i < images.size(); ++i) of(i).adjoint(which, *images[i], context);
  }
  void rest() override {
    for (const auto& own : operators_) own->rest();
  }

 private:
  MeasurementOperator* at_work_ = nullptr;
  std::vector<std::unique_ptr<MeasurementOperator>> operators_;
};

}  // namespace

std::unique_ptr<ProductOperators> take_turns(
    std::vector<std::unique_ptr<MeasurementOperator>> operators) {
  return std::make_unique<SeparateOperators>(std::move(operators));
}

}  // namespace uvsplat
