#include <algorithm>
#include <atomic>
#include <cstring>

#include "compute/fftw_plan.hpp"
#include "compute/search/trial_imagers.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::search {
namespace {

/// Two complex numbers.
using Quad = float __attribute__((vector_size(16)));

/// Rows are transformed this many at a time: a cache line of each column.
constexpr int strip = 8;
/// The columns that a point can touch, rounded up to a power of two.
constexpr int open_columns = 4;

Quad load(const void* from) {
  Quad quad;
  std::memcpy(&quad, from, sizeof quad);
  return quad;
}

void store(Complex* to, Quad quad) {
  std::memcpy(static_cast<void*>(to), &quad, sizeof quad);
}

Quad larger(Quad a, Quad b) {
  return a > b ? a : b;
}

/// A point or its opposite.
struct Splat {
  std::uint32_t value = 0;  ///< Twice the point's number, and one more for the opposite.
  int first_row = 0;
  std::array<float, support> along_v{};
  std::array<float, support> along_u{};
};

/// What one thread needs for a pair of images.
struct Workspace {
  std::array<std::vector<Complex>, 2> images;
  std::vector<Complex> packed;
  BulkVector<Complex> open;     ///< The columns that are being gridded.
  BulkVector<Complex> columns;  ///< Those that hold a point, transformed.
  BulkVector<Complex> rows;     ///< A strip.
  BulkVector<Complex> pixels;   ///< One row.
};

/// The grid never exists whole: each column is transformed from the cache once its points are in,
/// and each row of the image is scanned as it comes from its transform.
class CpuTrialImager final : public TrialImager {
 public:
  explicit CpuTrialImager(const SearchGrid& grid)
      : grid_(grid), side_(grid.side()), pitch_(side_ + strip), transform_(grid.side()) {
    for (const float factor : grid.correction()) correction_.emplace_back(factor, factor);
  }

  std::string device() const override { return "the CPU"; }

  void set_points(std::span<const GridPoint> points) override {
    points_ = points.size();
    splats_.assign(side_, {});
    std::vector<char> used(side_);
    for (std::uint32_t value = 0; value < 2 * points.size(); ++value) {
      const float sign = value % 2 == 0 ? 1 : -1;
      const Taps u = grid_.taps(sign * points[value / 2].u);
      const Taps v = grid_.taps(sign * points[value / 2].v);
      splats_[u.first].push_back({value, v.first, v.weights, u.weights});
      std::fill_n(used.begin() + u.first, support, 1);
    }
    used_.clear();
    for (std::size_t column = 0; column < side_; ++column) {
      if (used[column] != 0) used_.push_back(column);
    }
    workspaces_.clear();
  }

  std::vector<ImagePeak> find_peaks(std::size_t images, const Filler& fill) override {
    const std::size_t pairs = (images + 1) / 2;
    std::vector<ImagePeak> peaks(2 * pairs);
    workspaces_.resize(thread_count());
    std::atomic<std::size_t> next = 0;
    parallel_for(std::min(pairs, workspaces_.size()), [&](std::size_t worker) {
      Workspace& work = workspaces_[worker];
      if (work.packed.empty()) allocate(work);
      for (std::size_t pair = next++; pair < pairs; pair = next++) {
        fill(2 * pair, work.images[0]);
        if (2 * pair + 1 < images) {
          fill(2 * pair + 1, work.images[1]);
        } else {
          std::ranges::fill(work.images[1], 0);
        }
        pack(work);
        transform_columns(work);
        transform_rows(work, std::span(peaks).subspan(2 * pair, 2));
      }
    });
    peaks.resize(images);
    return peaks;
  }

 private:
  void allocate(Workspace& work) const {
    for (std::vector<Complex>& image : work.images) image.resize(points_);
    work.packed.resize(2 * points_);
    work.open.assign(open_columns * pitch_, 0);
    work.columns.resize(used_.size() * pitch_);
    work.rows.assign(strip * pitch_, 0);
    work.pixels.resize(side_);
  }

  void pack(Workspace& work) const {
    for (std::size_t i = 0; i < points_; ++i) {
      const Complex a = work.images[0][i];
      const Complex b = work.images[1][i];
      work.packed[2 * i] = {a.real() - b.imag(), a.imag() + b.real()};
      work.packed[2 * i + 1] = {a.real() + b.imag(), b.real() - a.imag()};
    }
  }

  void transform_columns(Workspace& work) const {
    static_assert(support == 3);
    Complex* transformed = work.columns.data();
    for (const std::size_t column : used_) {
      std::array<Complex*, support> open{};
      for (int i = 0; i < support; ++i) open[i] = &work.open[(column + i) % open_columns * pitch_];
      for (const Splat& splat : splats_[column]) {
        const Complex value = work.packed[splat.value];
        const Quad twice{value.real(), value.imag(), value.real(), value.imag()};
        const auto& v = splat.along_v;
        const Quad low = twice * Quad{v[0], v[0], v[1], v[1]};
        const Complex high = value * v[2];
        for (int i = 0; i < support; ++i) {
          Complex* cells = open[i] + splat.first_row;
          store(cells, load(cells) + low * splat.along_u[i]);
          cells[2] += high * splat.along_u[i];
        }
      }
      transform_(open[0], transformed);
      std::memset(static_cast<void*>(open[0]), 0, side_ * sizeof(Complex));
      transformed += pitch_;
    }
  }

  void transform_rows(Workspace& work, std::span<ImagePeak> peaks) const {
    constexpr std::size_t columns_ahead = 16;
    const std::span<const float> correction = grid_.correction();
    Complex* const rows = work.rows.data();
    const std::size_t pitch = pitch_;
    for (std::size_t first = 0; first < side_; first += strip) {
      if (correction[first] == 0 && correction[first + strip - 1] == 0) continue;
      const Complex* source = &work.columns[first];
      for (std::size_t i = 0; i < used_.size(); ++i, source += pitch) {
        if (i + columns_ahead < used_.size()) __builtin_prefetch(source + columns_ahead * pitch);
        Complex* target = rows + used_[i];
        for (std::size_t row = 0; row < strip; ++row)
          std::memcpy(target + row * pitch, source + row, sizeof(Complex));
      }
      for (std::size_t row = 0; row < strip; ++row) {
        if (correction[first + row] == 0) continue;
        transform_(rows + row * pitch, work.pixels.data());
        scan(work.pixels.data(), static_cast<int>(first + row), peaks);
      }
    }
  }

  void scan(const Complex* pixels, int m_index, std::span<ImagePeak> peaks) const {
    const float factor = grid_.correction()[m_index];
    constexpr std::size_t chains = 4;
    std::array<Quad, chains> most{};
    std::array<Quad, chains> squares{};
    for (std::size_t x = 0; x < side_; x += 2 * chains) {
      if (correction_[x].real() == 0 && correction_[x + 2 * chains - 1].real() == 0) continue;
      for (std::size_t i = 0; i < chains; ++i) {
        const Quad values = load(pixels + x + 2 * i) * load(&correction_[x + 2 * i]) * factor;
        most[i] = larger(most[i], values);
        squares[i] += values * values;
      }
    }
    const Quad top = larger(larger(most[0], most[1]), larger(most[2], most[3]));
    const Quad sum = squares[0] + squares[1] + squares[2] + squares[3];
    for (int part = 0; part < 2; ++part) {
      ImagePeak& peak = peaks[part];
      peak.sum_of_squares += sum[part] + sum[part + 2];
      if (std::max(top[part], top[part + 2]) <= peak.value) continue;
      for (std::size_t x = 0; x < side_; ++x) {
        const float value =
            (part == 0 ? pixels[x].real() : pixels[x].imag()) * correction_[x].real() * factor;
        if (value > peak.value) peak = {value, peak.sum_of_squares, static_cast<int>(x), m_index};
      }
    }
  }

  const SearchGrid& grid_;
  std::size_t side_;
  std::size_t pitch_;  ///< No power of two, so that columns do not crowd one set of the cache.
  cpu::FftwPlan<float> transform_;
  std::vector<Complex> correction_;  ///< The same in both parts.
  std::size_t points_ = 0;
  std::vector<std::vector<Splat>> splats_;  ///< By first column.
  std::vector<std::size_t> used_;           ///< The columns that any point touches.
  std::vector<Workspace> workspaces_;
};

}  // namespace

std::unique_ptr<TrialImager> make_cpu_trial_imager(const SearchGrid& grid) {
  return std::make_unique<CpuTrialImager>(grid);
}

}  // namespace uvsplat::search
