#pragma once

#include "viewer/project/archive.hpp"
#include "viewer/project/work.hpp"

namespace uvsplat::viewer {

// The parts of a project that no option describes.

void transfer_id(const Archive& io, PlaneId& id);
void transfer_edits(const Archive& io, live::FieldEdits& edits);
void transfer_flags(const Archive& io, Exclusions& flags);
/// The solutions themselves, even where they came from a file.
void transfer_gains(const Archive& io, GainSelection& gains);

}  // namespace uvsplat::viewer
