#pragma once

#include "engine/core/instrument.hpp"
#include "engine/sky/beam_options.hpp"

namespace uvsplat {

enum class BeamKind { file, ideal_dish, measured_dish, aperture_array };

/// What a model means for these data. Throws InputError for "auto" where the telescope is unknown,
/// and for a dish's pattern where it has no dishes.
BeamKind choose_beam(const BeamOptions& options, const Instrument& instrument,
                     const Observation& observation);

}  // namespace uvsplat
