#pragma once

#include "uvsplat/errors.hpp"
#include "uvsplat/image.hpp"
#include "uvsplat/nufft.hpp"
#include "uvsplat/operator.hpp"
