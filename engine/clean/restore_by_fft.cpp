#include "engine/clean/restore_by_fft.hpp"

#include <algorithm>
#include <complex>
#include <vector>

#include <unsupported/Eigen/FFT>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t fft_rows_a_task = 64;

/// A row's lowest frequencies; empty for a row of zeros.
using Spectrum = std::vector<std::complex<float>>;

/// The next length that is 5, 6 or 8 times a power of two, and a multiple of 4.
double fast_length(double min_length) {
  const double eighth = std::max(std::exp2(std::ceil(std::log2(min_length))) / 8, 4.0);
  return eighth * (min_length <= 5 * eighth ? 5 : min_length <= 6 * eighth ? 6 : 8);
}

/// Sizes are doubles, as a beam far larger than the image must be costed before it is turned down.
struct Plan {
  double length;  ///< Of a row, padded so that the beam does not wrap round.
  double frequencies;
  double reach_y;

  Plan(const ImageGeometry& geometry, const BeamShape& beam)
      : length(fast_length(geometry.width + beam.reach_x(beam_cutoff_exponent) + 1)),
        frequencies(
            std::ceil(length * std::min(std::sqrt(beam_cutoff_exponent * beam.xx) / pi, 0.5) + 1)),
        reach_y(std::floor(std::min(beam.reach_y(beam_cutoff_exponent), geometry.height - 1.0))) {}
};

/// For one thread.
class RowTransform {
 public:
  explicit RowTransform(const Plan& plan)
      : row(static_cast<std::size_t>(plan.length)),
        half_spectrum_(row.size() / 2 + 1),
        frequencies_(static_cast<std::ptrdiff_t>(plan.frequencies)) {
    fft_.SetFlag(Eigen::FFT<double>::HalfSpectrum);
  }

  Spectrum spectrum_of_row() {
    fft_.fwd(half_spectrum_.data(), row.data(), std::ssize(row));
    return {half_spectrum_.begin(), half_spectrum_.begin() + frequencies_};
  }

  void set_row_from(const Spectrum& spectrum) {
    std::ranges::copy(spectrum, half_spectrum_.begin());
    fft_.inv(row.data(), half_spectrum_.data(), std::ssize(row));
  }

  std::vector<double> row;

 private:
  Eigen::FFT<double> fft_;
  std::vector<std::complex<double>> half_spectrum_;
  std::ptrdiff_t frequencies_;
};

/// `fill(index, row)` is given a row of zeros, and returns whether it changed it.
template <class Fill>
std::vector<Spectrum> spectra_of_rows(const Plan& plan, int rows, const Fill& fill) {
  std::vector<Spectrum> spectra(rows);
  parallel_blocks(rows, fft_rows_a_task, [&](std::size_t begin, std::size_t end) {
    RowTransform transform(plan);
    for (std::size_t i = begin; i < end; ++i) {
      std::ranges::fill(transform.row, 0);
      if (fill(static_cast<int>(i), transform.row)) spectra[i] = transform.spectrum_of_row();
    }
  });
  return spectra;
}

void add_product(const Spectrum& a, const Spectrum& b, Spectrum& sum) {
  for (std::size_t i = 0; i < a.size(); ++i) sum[i] += product(a[i], b[i]);
}

}  // namespace

void restore_by_fft(const HostImage& model, const BeamShape& beam, HostImage& image) {
  const ImageGeometry& geometry = model.geometry;
  const Plan plan(geometry, beam);
  const auto reach_x = static_cast<int>(beam.reach_x(beam_cutoff_exponent));
  const auto reach_y = static_cast<int>(plan.reach_y);
  const auto beam_rows = spectra_of_rows(plan, 2 * reach_y + 1, [&](int i, auto& row) {
    for (int dx = -reach_x; dx <= reach_x; ++dx) {
      row[(dx + row.size()) % row.size()] += std::exp(-beam.exponent(dx, i - reach_y));
    }
    return true;
  });
  const auto model_rows = spectra_of_rows(plan, geometry.height, [&](int y, auto& row) {
    for (int x = 0; x < geometry.width; ++x) row[x] = model.at(x, y);
    return std::ranges::any_of(row, [](double flux) { return flux != 0; });
  });

  parallel_blocks(geometry.height, fft_rows_a_task, [&](int begin, int end) {
    RowTransform transform(plan);
    for (int y = begin; y < end; ++y) {
      Spectrum sum(beam_rows.front().size());
      const int last = std::min(y + reach_y, geometry.height - 1);
      for (int source = std::max(y - reach_y, 0); source <= last; ++source) {
        add_product(model_rows[source], beam_rows[y - source + reach_y], sum);
      }
      transform.set_row_from(sum);
      for (int x = 0; x < geometry.width; ++x)
        image.at(x, y) += static_cast<float>(transform.row[x]);
    }
  });
}

double cost_of_restoring_by_fft(const ImageGeometry& geometry, const BeamShape& beam) {
  constexpr double cost_of_transforming_a_pixel = 40;
  constexpr double cost_of_a_product = 4;
  const Plan plan(geometry, beam);
  const double beam_rows = 2 * plan.reach_y + 1;
  return cost_of_transforming_a_pixel * plan.length * (2 * geometry.height + beam_rows) +
         cost_of_a_product * plan.frequencies * beam_rows * geometry.height;
}

}  // namespace uvsplat
