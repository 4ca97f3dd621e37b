#pragma once

#include "engine/formats/datasets/read_plan.hpp"

namespace uvsplat {

/// Fills in the bands' `lone` hands where a window stores two hands of which only one has a usable
/// sample, and that one can stand for a product. Most data show both in their first row.
void find_lone_hands(Input& input, ReadPlan& plan, const std::vector<Product>& products,
                     const RunContext& context);

}  // namespace uvsplat
