#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "engine/clean/psf_grid.hpp"
#include "engine/ops/deconvolver.hpp"

namespace uvsplat {

using DeconvolverMaker = std::function<std::unique_ptr<Deconvolver>()>;

/// Cleans each cell of a grid with its own PSFs, in a window about it. The cells take turns, the
/// brightest first, and each sees what its neighbours have taken. `psfs` is laid out as
/// [channel][cell], and what it refers to must outlive the deconvolver. It knows no Taylor terms.
std::unique_ptr<Deconvolver> with_local_psfs(Backend& backend, const DeconvolverMaker& make_inner,
                                             const PsfGrid& grid,
                                             std::vector<std::span<const HostImage>> psfs);

}  // namespace uvsplat
