#pragma once

#include "engine/core/host_image.hpp"
#include "engine/core/run_context.hpp"

namespace uvsplat {

/// WSClean fits the PSF in a wide box, where its sidelobes and the shoulder of a dense core count
/// too.
enum class BeamWindow { main_lobe, wide };

inline constexpr double default_box_beams = 10;

struct BeamFit {
  BeamWindow window = BeamWindow::main_lobe;
  /// The wide box starts as so many finest fringes, and grows until it holds about so many beams.
  double box_beams = default_box_beams;
  double fringe_rad = 0;  ///< With 0, the main lobe's width stands in for it.
  bool with_negatives = true;
  /// In the wide box a round Gaussian is fitted. Otherwise the fitted one is made round.
  bool round = false;
};

/// The Gaussian that fits the PSF's main lobe, with its position angle in [0, π). Where the pixels
/// are too coarse or the image too small to show the lobe, it warns and gives the nearest beam that
/// they can show.
Beam fit_beam(const HostImage& psf, const RunContext& context, const BeamFit& fit = {});

}  // namespace uvsplat
