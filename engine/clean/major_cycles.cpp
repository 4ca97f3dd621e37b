#include "engine/clean/major_cycles.hpp"

namespace uvsplat {

void MajorCycles::announce_stop(const RunContext& context) const {
  const std::string message = "Cleaning stopped. " + describe(*stop_, divergences_);
  if (stop_ == CleanStop::diverged) {
    context.warning(message);
  } else {
    context.notice(message);
  }
}

}  // namespace uvsplat
