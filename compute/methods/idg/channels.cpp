#include "compute/methods/idg/channels.hpp"

#include <cmath>

namespace uvsplat::idg {

std::vector<std::uint8_t> joinable_channels(const SampleChunk& chunk, const JonesScreens* screens,
                                            const PatternMap& patterns, double tolerance) {
  const std::vector<double>& hz = chunk.frequency_hz;
  std::vector<std::uint8_t> joins(hz.size());
  if (screens && screens->is_tec()) return joins;
  for (std::size_t first = 0, channel = 1; channel < hz.size(); ++channel) {
    const double even =
        hz[first] + static_cast<double>(channel - first) * (hz[first + 1] - hz[first]);
    joins[channel] = std::abs(hz[channel] - even) <= tolerance * even &&
                     (patterns.of_channel.empty() ||
                      patterns.of_channel[channel] == patterns.of_channel[first]) &&
                     (!screens || screens->layout().frequencies.nearest(hz[channel]) ==
                                      screens->layout().frequencies.nearest(hz[first]));
    if (joins[channel] == 0) first = channel;
  }
  return joins;
}

}  // namespace uvsplat::idg
