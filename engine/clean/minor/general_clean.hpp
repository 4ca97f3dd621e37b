#pragma once

#include <memory>

#include "engine/clean/minor/primitives.hpp"

namespace uvsplat::minor {

/// What is cleaned between two searches of the whole residual.
enum class Round { bright_pixels, one_component };

/// A deconvolver for any MinorCycleSettings. It leaves to `plain` the point components of a single
/// plane whose peaks are neither weighted nor chosen by sign.
std::unique_ptr<Deconvolver> make_general_clean(Backend& backend,
                                                std::unique_ptr<Primitives> primitives, Round round,
                                                std::unique_ptr<Deconvolver> plain);

}  // namespace uvsplat::minor
