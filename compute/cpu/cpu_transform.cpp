#include "compute/cpu/cpu_transform.hpp"

#include <algorithm>
#include <cstring>

#include "compute/cpu/cpu_backend.hpp"
#include "compute/cpu/cpu_grid.hpp"
#include "compute/cpu/pixel_kernels.hpp"
#include "compute/cpu/screen_kernels.hpp"
#include "compute/fftw_plan.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/ops/kernels/correction.hpp"

namespace uvsplat::cpu {
namespace {

/// Between the two passes, image rows lie in blocks of this many, as [block][u][row in block]. Both
/// passes then move whole cache lines.
constexpr int block_rows = line_cells;
constexpr std::size_t grid_rows_a_task = 64;
constexpr std::size_t column_blocks_a_task = 8;

/// Calls visit(offset in `span`, index in the transform, count) for each stretch that does not
/// wrap.
template <class Visitor>
void for_each_stretch(IndexRange span, int length, Visitor&& visit) {
  for (int first = span.begin; first < span.end;) {
    const int index = (first % length + length) % length;
    const int count = std::min(span.end - first, length - index);
    visit(first - span.begin, index, count);
    first += count;
  }
}

template <class Real>
class CpuTransform final : public GridTransform {
  using Cell = std::complex<Real>;
  using Cells = BulkVector<Cell>;

 public:
  explicit CpuTransform(const ImagingPlan& plan)
      : plan_(plan),
        geometry_(plan.geometry),
        along_u_(plan.grid_width),
        along_v_(plan.grid_height),
        quadrant_width_(geometry_.centre_x() + 1),
        blocks_{-(geometry_.centre_y() + block_rows - 1) / block_rows,
                (geometry_.height - 1 - geometry_.centre_y()) / block_rows + 1} {
    const Correction correction(plan);
    if (!plan.n_table.empty()) {
      correct_each_pixel(correction);
      return;
    }
    corrections_.resize(static_cast<std::size_t>(quadrant_width_) * (geometry_.centre_y() + 1));
    parallel_for(geometry_.centre_y() + 1, [&](std::size_t y) {
      correction.fill_row(static_cast<int>(y), &corrections_[y * quadrant_width_]);
    });
  }

  std::unique_ptr<Grid> make_grid(const CellBox& cells, int slots) override {
    // An odd number of lines from block to block, or they would all compete for one set of the
    // cache.
    block_pitch_ = static_cast<std::size_t>(cells.u.size() | 1) * block_rows;
    between_.resize(block_pitch_ * blocks_.size());
    return std::make_unique<CpuGrid<Real>>(cells, slots);
  }

  void clear(Image& image) override {
    HostImage& host = on_host(image);
    parallel_fill(std::span(host.pixels), 0.0F);
    host.remainders.assign(std::is_same_v<Real, double> ? host.pixels.size() : 0, 0.0F);
  }

  void finish() override {}
  void free_scratch() override { between_ = Cells(); }

  void add_to_image(const Grid& any_grid, const Plane& plane, Image& image,
                    const RunContext& context) override {
    const auto& grid = dynamic_cast<const CpuGrid<Real>&>(any_grid);
    const auto [u, v] = plane.footprint;
    parallel_blocks(u.size(), grid_rows_a_task,
                    [&, u = u, v = v](std::size_t first, std::size_t end) {
                      context.check_stop();
                      Cells input(plan_.grid_height, Cell{});
                      Cells output(plan_.grid_height);
                      for (auto row = static_cast<int>(first); row < static_cast<int>(end); ++row) {
                        const Cell* cells = grid.at(plane.slot, u.begin + row, v.begin);
                        fold(v, plan_.grid_height, input.data(), [&](int i) { return cells[i]; });
                        along_v_(input.data(), output.data());
                        scatter(output.data(), row);
                      }
                    });
    parallel_blocks(blocks_.size(), column_blocks_a_task, [&](std::size_t first, std::size_t end) {
      context.check_stop();
      RowWork work(*this, plane);
      for (std::size_t block = first; block < end; ++block) work.add_block(block, on_host(image));
    });
  }

  void from_image(const Image& image, const Plane& plane, Grid& any_grid,
                  const RunContext& context) override {
    auto& grid = dynamic_cast<CpuGrid<Real>&>(any_grid);
    std::vector<std::uint8_t> filled(blocks_.size());
    parallel_blocks(blocks_.size(), column_blocks_a_task, [&](std::size_t first, std::size_t end) {
      context.check_stop();
      RowWork work(*this, plane);
      for (std::size_t block = first; block < end; ++block)
        filled[block] = work.transform_block(block, on_host(image));
    });
    const auto [u, v] = plane.footprint;
    parallel_blocks(
        u.size(), grid_rows_a_task, [&, u = u, v = v](std::size_t first, std::size_t end) {
          context.check_stop();
          Cells input(plan_.grid_height, Cell{});
          Cells output(plan_.grid_height);
          for (auto row = static_cast<int>(first); row < static_cast<int>(end); ++row) {
            gather(row, filled, input.data());
            along_v_(input.data(), output.data());
            Cell* cells = grid.at(plane.slot, u.begin + row, v.begin);
            for_each_stretch(v, plan_.grid_height, [&](int offset, int index, int count) {
              std::copy_n(&output[index], count, cells + offset);
            });
          }
        });
  }

 private:
  /// A table of n has no symmetry, so a quadrant will not do.
  void correct_each_pixel(const Correction& correction) {
    corrections_.resize(geometry_.pixels());
    parallel_for(geometry_.height, [&](std::size_t y) {
      const int down = std::abs(static_cast<int>(y) - geometry_.centre_y());
      for (int x = 0; x < geometry_.width; ++x) {
        const double n = plan_.n_table[y * geometry_.width + x] - plan_.planes.n_centre;
        corrections_[y * geometry_.width + x] =
            std::isnan(n)
                ? 0
                : static_cast<Real>(correction(std::abs(x - geometry_.centre_x()), down, n));
      }
    });
  }

  /// Puts value(0), value(1), … at the places `span` of a transform's input, which is zero
  /// elsewhere.
  template <class Source>
  static void fold(IndexRange span, int length, Cell* input, Source&& value) {
    const IndexRange once{span.begin, std::min(span.end, span.begin + length)};
    for_each_stretch(once, length, [&](int offset, int index, int count) {
      for (int i = 0; i < count; ++i) input[index + i] = value(offset + i);
    });
    for_each_stretch({once.end, span.end}, length, [&](int offset, int index, int count) {
      for (int i = 0; i < count; ++i) input[index + i] += value(length + offset + i);
    });
  }

  Cell* line(int block, int row) {
    return &between_[block * block_pitch_ + static_cast<std::size_t>(row) * block_rows];
  }

  /// Deals a grid row's transform along v to the blocks.
  void scatter(const Cell* transform, int row) {
    const IndexRange image_rows{blocks_.begin * block_rows, blocks_.end * block_rows};
    for_each_stretch(image_rows, plan_.grid_height, [&](int offset, int index, int count) {
      screen_kernels<Real>().scatter_lines(transform + index, count / block_rows,
                                           line(offset / block_rows, row), block_pitch_);
    });
  }

  /// The reverse, from the blocks that are filled.
  void gather(int row, const std::vector<std::uint8_t>& filled, Cell* transform) {
    for (int block = 0; block < blocks_.size(); ++block) {
      if (filled[block] == 0) continue;
      const int first = (blocks_.begin + block) * block_rows;
      // The next row's line arrives while this row is transformed.
      __builtin_prefetch(line(block, row) + block_rows, 0, 2);
      std::memcpy(transform + (first < 0 ? first + plan_.grid_height : first), line(block, row),
                  sizeof(Cell) * block_rows);
    }
  }

  /// One thread's transforms along the image's rows.
  class RowWork {
   public:
    RowWork(CpuTransform& owner, const Plane& plane)
        : owner_(owner),
          geometry_(owner.geometry_),
          plane_(plane),
          length_(owner.plan_.grid_width),
          columns_{-geometry_.centre_x(), geometry_.width - geometry_.centre_x()},
          input_(length_, Cell{}),
          output_(length_),
          screen_(4 * half_screen()) {}

    void add_block(std::size_t block, HostImage& image) {
      const Cell* lines = &owner_.between_[block * owner_.block_pitch_];
      for (int row = 0; row < block_rows; ++row) {
        const int y = image_row(block, row);
        if (y < 0 || y >= geometry_.height) continue;
        fold(plane_.footprint.u, length_, input_.data(),
             [&](int i) { return lines[i * block_rows + row]; });
        owner_.along_u_(input_.data(), output_.data());
        make_screen(y);
        add_row(image, static_cast<std::size_t>(y) * geometry_.width);
      }
    }

    /// Returns false, and stores nothing, where the model is empty.
    bool transform_block(std::size_t block, const HostImage& model) {
      std::array<const float*, block_rows> rows{};
      for (int row = 0; row < block_rows; ++row) {
        const int y = image_row(block, row);
        if (y < 0 || y >= geometry_.height) continue;
        const float* pixels = &model.pixels[static_cast<std::size_t>(y) * geometry_.width];
        if (pixel_kernels().magnitude(pixels, nullptr, {0, geometry_.width}) > 0)
          rows[row] = pixels;
      }
      if (std::ranges::count(rows, nullptr) == block_rows) return false;
      Cell* lines = &owner_.between_[block * owner_.block_pitch_];
      std::fill_n(lines, plane_.footprint.u.size() * block_rows, Cell{});
      for (int row = 0; row < block_rows; ++row) {
        const float* pixels = rows[row];
        if (!pixels) continue;
        make_screen(image_row(block, row));
        const Real* real = screen_real() + columns_.begin;
        const Real* imag = screen_imag() + columns_.begin;
        const auto start = static_cast<std::size_t>(pixels - model.pixels.data());
        fold(columns_, length_, input_.data(), [&](int x) {
          const auto pixel =
              static_cast<Real>(std::is_same_v<Real, float> ? pixels[x] : model.exact(start + x));
          return Cell(pixel * real[x], pixel * imag[x]);
        });
        owner_.along_u_(input_.data(), output_.data());
        for_each_stretch(plane_.footprint.u, length_, [&](int offset, int index, int count) {
          for (int i = 0; i < count; ++i)
            lines[(offset + i) * block_rows + row] = output_[index + i];
        });
      }
      return true;
    }

   private:
    int image_row(std::size_t block, int row) const {
      return (owner_.blocks_.begin + static_cast<int>(block)) * block_rows + row +
             geometry_.centre_y();
    }
    std::size_t half_screen() const { return owner_.quadrant_width_ + screen_padding; }
    Real* screen_real() { return &screen_[half_screen()]; }
    Real* screen_imag() { return &screen_[3 * half_screen()]; }

    void make_screen_from_table(int y) {
      const double w = owner_.plan_.planes.w(plane_.index);
      const double n_centre = owner_.plan_.planes.n_centre;
      const std::size_t start = static_cast<std::size_t>(y) * geometry_.width;
      const double* n = &owner_.plan_.n_table[start];
      const Real* correction = &owner_.corrections_[start];
      Real* real = screen_real() + columns_.begin;
      Real* imag = screen_imag() + columns_.begin;
      for (int x = 0, width = geometry_.width; x < width; ++x) {
        const Cell turn = phasor<Real>(w * (n_centre - (std::isnan(n[x]) ? 0 : n[x])));
        real[x] = correction[x] * turn.real();
        imag[x] = correction[x] * turn.imag();
      }
    }

    void make_screen(int y) {
      if (!owner_.plan_.n_table.empty()) return make_screen_from_table(y);
      const WPlanes& planes = owner_.plan_.planes;
      const int distance = std::abs(y - geometry_.centre_y());
      const Real* correction =
          &owner_.corrections_[static_cast<std::size_t>(distance) * owner_.quadrant_width_];
      screen_kernels<Real>().make_screen(
          {planes.w(plane_.index), planes.n_centre, geometry_.scale_rad, distance,
           owner_.quadrant_width_, correction},
          screen_real(), screen_imag());
    }

    void add_screened(Real* pixels) {
      for_each_stretch(columns_, length_, [&](int offset, int index, int count) {
        const int x = columns_.begin + offset;
        screen_kernels<Real>().add_screened(&output_[index], screen_real() + x, screen_imag() + x,
                                            count, pixels + offset);
      });
    }

    void add_row(HostImage& image, std::size_t start) {
      if constexpr (std::is_same_v<Real, float>) {
        add_screened(&image.pixels[start]);
      } else {
        std::vector<double> exact(geometry_.width);
        for (std::size_t x = 0; x < exact.size(); ++x) exact[x] = image.exact(start + x);
        add_screened(exact.data());
        for (std::size_t x = 0; x < exact.size(); ++x) {
          image.pixels[start + x] = static_cast<float>(exact[x]);
          image.remainders[start + x] = static_cast<float>(exact[x] - image.pixels[start + x]);
        }
      }
    }

    CpuTransform& owner_;
    ImageGeometry geometry_;
    Plane plane_;
    int length_;
    IndexRange columns_;
    Cells input_;
    Cells output_;
    BulkVector<Real> screen_;
  };

  ImagingPlan plan_;
  ImageGeometry geometry_;
  FftwPlan<Real> along_u_;
  FftwPlan<Real> along_v_;
  int quadrant_width_;
  IndexRange blocks_;  ///< Counted from the image's centre.
  BulkVector<Real> corrections_;
  std::size_t block_pitch_ = 0;
  Cells between_;
};

}  // namespace

template <class Real>
std::unique_ptr<GridTransform> make_transform(const ImagingPlan& plan) {
  return std::make_unique<CpuTransform<Real>>(plan);
}

template std::unique_ptr<GridTransform> make_transform<float>(const ImagingPlan&);
template std::unique_ptr<GridTransform> make_transform<double>(const ImagingPlan&);

}  // namespace uvsplat::cpu
