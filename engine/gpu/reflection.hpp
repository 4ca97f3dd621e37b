#pragma once

#include <cstdint>
#include <string_view>

namespace uvsplat::gpu {

/// A bit for each binding of a SPIR-V module that is not declared `readonly`.
std::uint32_t written_bindings(std::string_view spirv);

}  // namespace uvsplat::gpu
