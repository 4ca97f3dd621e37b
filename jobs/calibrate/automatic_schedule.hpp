#pragma once

#include "jobs/calibrate/round_keeper.hpp"

namespace uvsplat {

/// Frees ever more of the gains, as far as the data confirm, and refines them against new models.
void find_schedule(RoundKeeper& keeper);

}  // namespace uvsplat
