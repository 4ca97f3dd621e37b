#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

/// Gives `inner` the weighted averages that Joining::averaged_into names, and each channel its
/// components from a polynomial of so many `terms` through theirs. There is a frequency for each
/// channel. Where it keeps the residuals, each channel's becomes that of its average.
std::unique_ptr<Deconvolver> with_averaged_channels(Backend& backend,
                                                    std::unique_ptr<Deconvolver> inner,
                                                    const Joining& joining,
                                                    std::span<const double> frequencies_hz,
                                                    int terms);

}  // namespace uvsplat
