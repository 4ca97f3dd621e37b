#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "engine/io/read_plan.hpp"

namespace uvsplat {

/// What is read of one field of one input.
struct Part {
  std::size_t number;            ///< Among all the inputs, some of which may have nothing selected.
  std::shared_ptr<Input> input;  ///< The fields of a mosaic share one.
  ReadPlan plan;
  Field field;
  std::string telescope;
  std::size_t pointing = 0;
};

}  // namespace uvsplat
