#include "engine/formats/datasets/input_gains.hpp"

#include <memory>

#include <fmt/format.h>

namespace uvsplat {

std::shared_ptr<const GainLookup> gains_for(Input& input,
                                            std::shared_ptr<const GainSolutions> solutions,
                                            const RunContext& context) {
  const std::string origin = solutions->origin;
  auto lookup = std::make_shared<GainLookup>(std::move(solutions), input.dataset().stations());
  std::vector<double> frequencies_hz;
  for (const auto& [id, setup] : input.setups()) {
    for (const Channel& channel : setup.channels) frequencies_hz.push_back(channel.frequency_hz());
  }
  lookup->check_covers(input.step_times_s(), frequencies_hz);
  if (!lookup->missing_antennas().empty()) {
    context.warning(fmt::format("{} has no solutions for {}, whose samples are left out", origin,
                                fmt::join(lookup->missing_antennas(), ", ")));
  }
  return lookup;
}

}  // namespace uvsplat
