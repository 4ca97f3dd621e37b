#pragma once

#include <string>
#include <vector>

#include "engine/formats/datasets/part.hpp"
#include "engine/spectral/spectral_plan.hpp"

namespace uvsplat {

/// As FITS SPECSYS spells it. Data that name none are taken as a telescope records them.
std::string spectral_frame_of(const Part& part, const ReadBand& band);

/// From the frequencies of a band to those of `frame`, at its times. An empty frame converts
/// nothing. It may open the input again, and leaves it as it was.
DopplerTrack doppler_of(const Part& part, const ReadBand& band, const std::string& frame);

/// Gives the parts the stages of their selection's SpectralPlan, and makes the observation and the
/// numbering those of the channels that come out.
void add_spectral_stages(std::vector<Part>& parts, const Selection& selection,
                         Observation& observation, Numbering& numbering);

}  // namespace uvsplat
