#pragma once

#include <optional>
#include <span>
#include <vector>

#include "engine/core/celestial.hpp"
#include "engine/formats/datasets/part.hpp"

// How fields that differ in place, frame or date come to lie under one image.

namespace uvsplat {

/// A field that has a direction. Throws InputError, with the reason, for one that has none.
Field located_field(Input& input, int id);

/// Sets the observation's phase centre and body. The centre is the first part's, or for a mosaic
/// the mean of all, in the first part's frame and at the observation's start. Throws InputError if
/// one image cannot hold them all.
void choose_centre(std::span<const Part> parts, bool mosaic, Observation& observation);

/// What takes a field's baselines and phases to an image; nothing if they are there already. Of
/// `image` it reads the phase centre, in any frame, and for a moving field the body. An image that
/// names no body is taken to follow it from its start time, or else to be centred on the field.
std::optional<Rephasing> rephasing_to(const Field& field, const Observation& image);

/// Has a pointing for each part, in the image. This may pass over the whole of a POINTING table.
/// With `closes`, each input is closed once it has been read.
Instrument read_instrument(std::span<const Part> parts, const Observation& image, bool closes);

}  // namespace uvsplat
