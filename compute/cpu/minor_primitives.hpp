#pragma once

#include <memory>

#include "engine/clean/minor/primitives.hpp"

namespace uvsplat::cpu {

/// For a CpuBackend's images.
std::unique_ptr<minor::Primitives> make_minor_primitives();

}  // namespace uvsplat::cpu
