#pragma once

#include <functional>
#include <memory>

#include "engine/clean/minor/primitives.hpp"

namespace uvsplat::minor {

/// What is cleaned between two searches of the whole residual.
enum class Round { bright_pixels, one_component };

/// A minor cycle for the point components of a single plane, whose peaks are neither weighted nor
/// chosen by sign. One that goes with Round::bright_pixels must see to `only_above` itself.
using PlainCycle = std::function<MinorCycleResult(const CleanPlane&, const MinorCycleSettings&,
                                                  const RunContext&)>;

/// A deconvolver for any MinorCycleSettings. It leaves to `plain` what that can do.
std::unique_ptr<Deconvolver> make_general_clean(Backend& backend,
                                                std::unique_ptr<Primitives> primitives, Round round,
                                                PlainCycle plain);

}  // namespace uvsplat::minor
