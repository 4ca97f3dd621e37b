#pragma once

// The header below is installed in this one's place.
#include "engine/core/error.hpp"
