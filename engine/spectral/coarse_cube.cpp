#include "engine/spectral/coarse_cube.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <unsupported/Eigen/FFT>

#include "engine/core/parallel.hpp"
#include "engine/spectral/channel_runs.hpp"

namespace uvsplat {
namespace {

/// The cells cover half of the uv plane, where v is not negative.
constexpr int reach_cells = 31;
constexpr int cells_across = 2 * reach_cells + 1;

/// The parallel hands, or else all correlations.
std::vector<int> intensity_hands(const std::vector<std::string>& correlations) {
  std::vector<int> hands;
  for (int i = 0; i < std::ssize(correlations); ++i) {
    const std::string& name = correlations[i];
    if (name == "I" || (name.size() == 2 && name[0] == name[1])) hands.push_back(i);
  }
  if (hands.empty()) {
    hands.resize(correlations.size());
    std::iota(hands.begin(), hands.end(), 0);
  }
  return hands;
}

/// Each pass transforms the rows, and turns them into columns.
void transform_square(Eigen::FFT<float>& fft, std::vector<Complex>& grid, int side) {
  std::vector<Complex> rows(grid.size());
  for (int pass = 0; pass < 2; ++pass) {
    for (std::size_t start = 0; start < grid.size(); start += side)
      fft.fwd(&rows[start], &grid[start], side);
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) grid[x * side + y] = rows[y * side + x];
    }
  }
}

}  // namespace

CoarseCube::CoarseCube(std::span<const Channel> channels, int max_bins, double cell_m)
    : cell_m_(cell_m),
      bin_of_(channels.size()),
      cells_(std::size_t{cells_across} * (reach_cells + 1)) {
  const std::size_t in_bin = (channels.size() - 1) / max_bins + 1;
  for (const ChannelRun& run : find_runs(channels)) {
    for (std::size_t i = 0; i < run.places.size(); ++i) {
      const double hz = run.frequencies_hz[i];
      if (i % in_bin == 0) bands_.push_back({hz - run.step_hz / 2});
      bands_.back().high_hz = hz + run.step_hz / 2;
      bin_of_[run.places[i]] = static_cast<int>(bands_.size()) - 1;
    }
  }
  row_.resize(bands_.size());
}

/// Less the row's mean, or flags would make the continuum differ from bin to bin.
void CoarseCube::bin_row(const VisBlock& block, std::size_t start, std::span<const int> hands) {
  std::ranges::fill(row_, Sum());
  std::complex<double> sum;
  double weight = 0;
  for (std::size_t channel = 0; channel < bin_of_.size(); ++channel) {
    Sum& bin = row_[bin_of_[channel]];
    for (const int hand : hands) {
      const std::size_t at = start + channel * block.correlations.size() + hand;
      if (!is_sound(block, at)) continue;
      bin.value += block.weight[at] * block.value[at];
      bin.weight += block.weight[at];
    }
  }
  for (const Sum& bin : row_) {
    sum += bin.value;
    weight += bin.weight;
  }
  if (weight == 0) return;
  const Complex mean(sum / weight);
  for (Sum& bin : row_) bin.value -= bin.weight * mean;
  continuum_power_ += std::norm(sum) / weight;
}

void CoarseCube::add(const VisBlock& block, int first_channel) {
  const std::vector<int> hands = intensity_hands(block.correlations);
  for (std::size_t row = 0; row < block.rows(); ++row) {
    const bool mirrored = block.uvw_m[row].v < 0;
    const double u = std::round(block.uvw_m[row].u / (mirrored ? -cell_m_ : cell_m_));
    const double v = std::round(std::abs(block.uvw_m[row].v) / cell_m_);
    if (std::max(std::abs(u), v) > reach_cells) continue;
    bin_row(block, row * block.row_size() + first_channel * block.correlations.size(), hands);
    std::vector<Sum>& cell = cells_[static_cast<std::size_t>(v * cells_across + u + reach_cells)];
    cell.resize(row_.size());
    for (std::size_t bin = 0; bin < row_.size(); ++bin) {
      cell[bin].value += mirrored ? std::conj(row_[bin].value) : row_[bin].value;
      cell[bin].weight += row_[bin].weight;
    }
  }
}

/// Each cell has one weight for all bins, so that they have one beam. Empty without samples.
std::vector<float> CoarseCube::view(int radius, int side) const {
  struct Used {
    const std::vector<Sum>* sums;
    int place;
    float weight;
  };
  std::vector<Used> used;
  double total = 0;
  for (int v = 0; v <= radius; ++v) {
    for (int u = -radius; u <= radius; ++u) {
      const std::vector<Sum>& cell = cells_[v * cells_across + u + reach_cells];
      float weight = 0;
      for (const Sum& sum : cell) weight += sum.weight;
      if (weight > 0) used.push_back({&cell, v * side + (u + side) % side, weight});
      total += weight;
    }
  }
  const auto pixels = static_cast<std::size_t>(side) * side;
  std::vector<float> images(used.empty() ? 0 : bands_.size() * pixels);
  parallel_blocks(images.size() / pixels, 16, [&](std::size_t first, std::size_t end) {
    Eigen::FFT<float> fft;
    for (std::size_t bin = first; bin < end; ++bin) {
      std::vector<Complex> grid(pixels);
      for (const auto& [sums, place, weight] : used) {
        const Sum& sum = (*sums)[bin];
        if (sum.weight > 0)
          grid[place] = sum.value * static_cast<float>(weight / std::sqrt(total) / sum.weight);
      }
      transform_square(fft, grid, side);
      for (std::size_t i = 0; i < pixels; ++i) images[bin * pixels + i] = grid[i].real();
    }
  });
  return images;
}

BinImages CoarseCube::images() const {
  BinImages images{bands_, std::vector<double>(bands_.size())};
  for (const std::vector<Sum>& cell : cells_) {
    for (std::size_t bin = 0; bin < cell.size(); ++bin) images.weights[bin] += cell[bin].weight;
  }
  const double total = std::reduce(images.weights.begin(), images.weights.end());
  if (total == 0) return images;
  const auto filled = std::ssize(bands_) - std::ranges::count(images.weights, 0);
  for (double& weight : images.weights) weight *= static_cast<double>(filled) / total;
  images.continuum = std::sqrt(continuum_power_);
  for (const auto& [radius, side] :
       {std::pair(reach_cells, 64), std::pair(8, 32), std::pair(2, 8)}) {
    if (std::vector<float> own = view(radius, side); !own.empty())
      images.views.push_back(std::move(own));
  }
  return images;
}

}  // namespace uvsplat
