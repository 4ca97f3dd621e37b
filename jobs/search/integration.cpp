#include "jobs/search/integration.hpp"

#include <utility>

namespace uvsplat::search {

void Ring::push(Integration& integration) {
  Integration& slot = (*this)[end_++];
  std::swap(slot, integration);
  slot.channel_weight.clear();
}

const Integration* Ring::conditioned(Step step) const {
  if (step < begin() || step >= end_ || (*this)[step].channel_weight.empty()) return nullptr;
  return &(*this)[step];
}

std::span<const Baseline> Ring::baselines_near(Step step) const {
  for (int distance = 0; distance < capacity(); ++distance) {
    for (const Step at : {step + distance, step - distance}) {
      if (at >= begin() && at < end_ && !(*this)[at].baselines.empty())
        return (*this)[at].baselines;
    }
  }
  return {};
}

}  // namespace uvsplat::search
