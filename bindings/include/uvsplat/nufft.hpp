#pragma once

// The header below is installed in this one's place.
#include "compute/nufft/nufft.hpp"
