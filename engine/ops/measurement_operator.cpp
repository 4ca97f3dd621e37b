#include "engine/ops/measurement_operator.hpp"

namespace uvsplat {
namespace {

class TakingTurns final : public MeasurementOperator {
 public:
  explicit TakingTurns(std::vector<std::unique_ptr<MeasurementOperator>> operators)
      : operators_(std::move(operators)) {}

  Values forward(const ImageList<const Image>& models, const RunContext& context) override {
    Values all;
    for (const auto& one : models.split(1))
      all += take_turn(one.first).forward(one[0], context).of(0, one.first);
    return all;
  }

  void adjoint(const Values& values, const ImageList<Image>& images,
               const RunContext& context) override {
    for (const auto& one : images.split(1))
      take_turn(one.first).adjoint(values.of(one.first), one[0], context);
  }

  void reload(const RunContext& context) override {
    for (const auto& own : operators_) own->reload(context);
  }

  void rest() override { operators_[at_work_]->rest(); }

 private:
  MeasurementOperator& take_turn(int product) {
    if (product != at_work_) rest();
    at_work_ = product;
    return *operators_.at(product);
  }

  std::vector<std::unique_ptr<MeasurementOperator>> operators_;
  int at_work_ = 0;
};

}  // namespace

std::unique_ptr<MeasurementOperator> take_turns(
    std::size_t products,
    const std::function<std::unique_ptr<MeasurementOperator>(std::size_t product)>& make) {
  if (products == 1) return make(0);
  std::vector<std::unique_ptr<MeasurementOperator>> operators(products);
  for (std::size_t product = 0; product < products; ++product) operators[product] = make(product);
  return std::make_unique<TakingTurns>(std::move(operators));
}

}  // namespace uvsplat
