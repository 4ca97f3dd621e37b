#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "engine/core/celestial.hpp"
#include "engine/formats/datasets/read_plan.hpp"

namespace uvsplat {

/// What is read of one field of one input.
struct Part {
  std::size_t number;            ///< Among all the inputs, some of which may have nothing selected.
  std::shared_ptr<Input> input;  ///< The fields of a mosaic share one.
  ReadPlan plan;
  Field field;
  std::string telescope;
  std::optional<Rephasing> rephasing;  ///< To the source's phase centre.
};

}  // namespace uvsplat
