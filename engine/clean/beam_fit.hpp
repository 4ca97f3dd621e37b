#pragma once

#include "engine/core/host_image.hpp"
#include "engine/core/run_context.hpp"

namespace uvsplat {

/// WSClean fits the PSF far out, where its sidelobes and the shoulder of a dense core count too.
enum class BeamWindow { main_lobe, wide };

/// The Gaussian that fits the PSF's main lobe, with its position angle in [0, π). Where the pixels
/// are too coarse or the image too small to show the lobe, it warns and gives the nearest beam that
/// they can show.
Beam fit_beam(const HostImage& psf, const RunContext& context,
              BeamWindow window = BeamWindow::main_lobe);

}  // namespace uvsplat
