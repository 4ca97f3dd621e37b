#pragma once

#include <memory>

#include "engine/ops/deconvolver.hpp"

// The deconvolvers for a CpuBackend's images.

namespace uvsplat::cpu {

std::unique_ptr<Deconvolver> make_hogbom();

/// Clark's CLEAN with the whole PSF as its patch, which on a processor costs no more than a part.
std::unique_ptr<Deconvolver> make_clark();

}  // namespace uvsplat::cpu
