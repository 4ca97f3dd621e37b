#pragma once

#include "engine/clean/minor/primitives.hpp"
#include "engine/gpu/buffer.hpp"
#include "engine/gpu/device.hpp"

namespace uvsplat {

/// For a texel buffer: each place's x and y, and a number of its own.
gpu::Buffer upload_places(gpu::Device& device, std::span<const minor::Place> places,
                          std::span<const float> numbers);

minor::ListResult clean_list(gpu::Device& device, const minor::ListProblem& problem,
                             const RunContext& context);

}  // namespace uvsplat
