#include "compute/methods/stacking/probed_operators.hpp"

#include "compute/cpu/cpu_operator.hpp"

namespace uvsplat {
namespace {

template <class Operators>
std::unique_ptr<Operators> probed(std::unique_ptr<Operators> operators, const GridderEntry& gridder,
                                  Backend& backend, const ImagingPlan& plan,
                                  const std::vector<const SampleSet*>& products) {
  if (!gridder.uses_device()) return operators;
  const auto make_twin = [plan, products](const RunContext& context) {
    std::vector<std::unique_ptr<MeasurementOperator>> twins;
    twins.reserve(products.size());
    for (const SampleSet* samples : products)
      twins.push_back(cpu::make_operator(plan, *samples, context));
    return take_turns(std::move(twins));
  };
  return with_probe(std::move(operators), {.backend = &backend,
                                           .promised_error = plan.promised_error(),
                                           .with_w = plan.extent.max_w != 0,
                                           .samples = products,
                                           .make_twin = make_twin});
}

}  // namespace

std::unique_ptr<MeasurementOperator> make_probed_operator(const GridderEntry& gridder,
                                                          Backend& backend, const ImagingPlan& plan,
                                                          const SampleSet& samples,
                                                          const RunContext& context) {
  return probed(gridder.make_operator(backend, plan, samples, context), gridder, backend, plan,
                {&samples});
}

std::unique_ptr<ProductOperators> make_probed_operators(const GridderEntry& gridder,
                                                        Backend& backend, const ImagingPlan& plan,
                                                        std::span<const SampleSet* const> products,
                                                        const RunContext& context) {
  return probed(make_product_operators(gridder, backend, plan, products, context), gridder, backend,
                plan, {products.begin(), products.end()});
}

}  // namespace uvsplat
