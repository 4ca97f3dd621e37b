#pragma once

#include "engine/core/team.hpp"
#include "engine/ops/backend.hpp"

// Every member of the team calls these, with an image of one geometry.

namespace uvsplat {

void sum_to_leader(Team& team, Backend& backend, Image& image);
/// Gives the others the leader's pixels.
void broadcast(Team& team, Backend& backend, Image& image);

}  // namespace uvsplat
