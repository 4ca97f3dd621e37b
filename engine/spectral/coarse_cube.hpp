#pragma once

#include <complex>
#include <span>
#include <vector>

#include "engine/core/numbering.hpp"
#include "engine/samples/vis_block.hpp"

namespace uvsplat {

/// Small dirty images of the bins of one window, at several resolutions. A pixel's noise is the
/// same in every view, and goes as the inverse root of its bin's weight.
struct BinImages {
  std::vector<ChannelEdges> bands;        ///< By rising frequency.
  std::vector<double> weights;            ///< Their mean over the bins with samples is 1.
  std::vector<std::vector<float>> views;  ///< [bin × pixels + pixel], the finest first.
  double continuum = 0;  ///< What a point as bright as the typical visibility would be in them.
};

/// Sums the total intensity of one window in cells of the uv plane and bins of channels. Its memory
/// does not depend on the rows, and hardly on the channels.
class CoarseCube {
 public:
  /// Baselines longer than about 32 cells are left out.
  CoarseCube(std::span<const Channel> channels, int max_bins, double cell_m);

  /// The window's channels start at this place among the block's.
  void add(const VisBlock& block, int first_channel);
  BinImages images() const;

 private:
  struct Sum {
    Complex value;  ///< Times the weight.
    float weight = 0;
  };

  void bin_row(const VisBlock& block, std::size_t start, std::span<const int> hands);
  std::vector<float> view(int radius, int side) const;

  double cell_m_;
  std::vector<int> bin_of_;  ///< For each channel of the window.
  std::vector<ChannelEdges> bands_;
  std::vector<std::vector<Sum>> cells_;  ///< Each has a sum for each bin, once it has any.
  std::vector<Sum> row_;
  double continuum_power_ = 0;  ///< Times the weight.
};

}  // namespace uvsplat
