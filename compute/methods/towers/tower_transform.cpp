#include "compute/methods/towers/tower_transform.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/methods/towers/tower_transform.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "compute/cpu/complex_lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

/// Along v, the lanes are the slots of this many neighbouring cells.
constexpr int cells_an_element = float_lanes / tower_slots;

/// Down to this n, the series errs by less than 1e-13 of the sag.
constexpr double min_n_for_series = 0.995;

/// The steps between a tower's cells, its image and the half plane. An inverse transform is the
/// same as the others, with its outputs taken in reverse.
class TowerSteps {
 public:
  TowerSteps(const TowerJob& job, TowerWork& work)
      : job_(job),
        tower_(job.tower),
        work_(work),
        along_u_(job.u.fft),
        along_v_(job.v.fft),
        width_(tower_.length_u),
        columns_((tower_.cells.u.size() + cells_an_element - 1) / cells_an_element *
                 cells_an_element),
        rows_(tower_.cells.v.size()),
        blocks_(tower_.length_v / float_lanes),
        strips_(strips_of(tower_.reach.u, float_lanes)) {
    work.cells.fit(tower_);
    const std::size_t longest = std::max(tower_.length_u, tower_.length_v);
    grow(work.between, blocks_ * tower_slots * (columns_ | 1));
    grow(work.image, blocks_ * (width_ + 1));
    grow(work.lines, 3 * longest + 2);
    line_ = work.lines.data();
    second_line_ = line_ + (longest + 1) * element_floats;
    sags_ = second_line_ + (longest + 1) * element_floats;
  }

  void grid(BulkVector<float>& strips) {
    const std::size_t length = tower_.length_v;
    grow(strips, strips_.size() * length);
    for (int pass = 0; pass < tower_.passes(); ++pass) {
      spread_samples(job_.inputs, tower_, pass, work_.cells);
      cells_to_between();
      for (std::size_t block = 0; block < blocks_; ++block) {
        if (pass == 0) clear_elements(image(block), 0, width_);
        add_planes(pass, block);
        if (pass + 1 == tower_.passes()) image_to_strips(block, strips.data());
      }
    }
    for (int i = 0; i < strips_.size(); ++i) along_v_(&strips[i * length * element_floats]);
  }

  void degrid(HalfPlane& plane) {
    strips_to_image(plane);
    for (int pass = 0; pass < tower_.passes(); ++pass) {
      for (std::size_t block = 0; block < blocks_; ++block) {
        if (pass == 0) finish_image(block);
        take_planes(pass, block);
      }
      between_to_cells();
      gather_samples(job_.inputs, tower_, pass, work_.cells);
    }
  }

 private:
  static void grow(BulkVector<float>& floats, std::size_t elements) {
    if (floats.size() < elements * element_floats)
      floats = BulkVector<float>(elements * element_floats);
  }

  // Odd distances keep the lists out of each other's way in the cache.
  float* image(std::size_t block) { return &work_.image[block * (width_ + 1) * element_floats]; }
  float* between(std::size_t block, int slot, std::size_t u = 0) {
    return &work_.between[((block * tower_slots + slot) * (columns_ | 1) + u) * element_floats];
  }

  void cells_to_between() {
    const std::size_t pitch = work_.cells.pitch * tower_cell_floats;
    for (std::size_t u = 0; u < columns_; u += cells_an_element) {
      float* cell = work_.cells.at(u, 0);
      for (std::size_t v = 0; v < rows_; ++v, cell += pitch) {
        // The walk is across rows, which the processor does not fetch ahead by itself.
        for (std::size_t i = 0; i < element_floats; i += 16)
          __builtin_prefetch(cell + element_floats + i, 1, 2);
        const ComplexLanes pairs = load_element(cell, 0);
        store_element(zero_lanes(), cell, 0);
        store_element({ConcatEven(float_tag, pairs.imag, pairs.real),
                       ConcatOdd(float_tag, pairs.imag, pairs.real)},
                      line_, v);
      }
      clear_elements(line_, rows_, tower_.length_v);
      along_v_(line_);
      for (std::size_t block = 0; block < blocks_; ++block) {
        const int y = static_cast<int>(block) * float_lanes;
        transpose_elements(
            [&](int i) { return line_ + along_v_.place(y + i) * element_floats; },
            [&](int i) { return between(block, i % tower_slots, u + i / tower_slots); });
      }
    }
  }

  void between_to_cells() {
    const std::size_t pitch = work_.cells.pitch * tower_cell_floats;
    for (std::size_t u = 0; u < columns_; u += cells_an_element) {
      for (std::size_t block = 0; block < blocks_; ++block) {
        transpose_elements(
            [&](int i) { return between(block, i % tower_slots, u + i / tower_slots); },
            [&](int i) { return line_ + (block * float_lanes + i) * element_floats; });
      }
      along_v_(line_);
      float* cell = work_.cells.at(u, 0);
      for (std::size_t v = 0; v < rows_; ++v, cell += pitch) {
        const ComplexLanes value = load_element(line_, along_v_.place(static_cast<int>(v)));
        StoreInterleaved2(value.real, value.imag, float_tag, cell);
      }
    }
  }

  /// Stores convert(1 − n) in `sags_` for the first half of a block, which the rest mirrors.
  template <class Convert>
  HWY_INLINE void find_sags(std::size_t block, const Convert& convert) {
    const auto one = Set(doubles, 1);
    const bool narrow = job_.inputs.plan.least_n > min_n_for_series;
    const double* const squares_u = job_.u.squared_cosines.data();
    for (int lane = 0; lane < float_lanes; lane += double_lanes) {
      const auto m_squared = LoadU(doubles, &job_.v.squared_cosines[block * float_lanes + lane]);
      for (std::size_t x = 0; x <= width_ / 2; ++x) {
        const auto r_squared = Add(m_squared, Set(doubles, squares_u[x]));
        store_as(convert(narrow ? sag_by_series(r_squared)
                                : Div(r_squared, Add(one, Sqrt(Sub(one, r_squared))))),
                 sags_ + x * float_lanes + lane);
      }
    }
  }

  /// Calls visit(x, screen) along a block, where `sags_` times `factor` is the screen's turns.
  template <class Visitor>
  HWY_INLINE void for_each_screened(float factor, const Visitor& visit) {
    const int width = static_cast<int>(width_);
    const float* const sags = sags_;
    for (int x = 0; x <= width / 2; ++x) {
      const ComplexLanes screen =
          phasors(Mul(Load(float_tag, sags + x * float_lanes), Set(float_tag, factor)));
      visit(x, screen);
      if (x > 0 && x < width / 2) visit(width - x, screen);
    }
  }

  void find_plane_sags(std::size_t block) {
    const auto per_n = Set(doubles, 1 / job_.inputs.plan.half_n_range);
    find_sags(block, [&](auto sag) HWY_ATTR { return MulSub(sag, per_n, Set(doubles, 1)); });
  }

  /// Multiplies a block by the screen of the tower's centre, which may turn many times.
  template <class Source>
  HWY_INLINE void screen_centre(std::size_t block, const Source& source, float* target) {
    const auto w = Set(doubles, tower_.w);
    find_sags(block, [&](auto sag) HWY_ATTR { return within_half_turn(Mul(sag, w)); });
    const auto scale = Set(float_tag, 1 / static_cast<float>(tower_.length_u * tower_.length_v));
    for_each_screened(1, [&](int x, const ComplexLanes& screen) HWY_ATTR {
      store_element(scaled(source(x) * screen, scale), target, x);
    });
  }

  void add_planes(int pass, std::size_t block) {
    find_plane_sags(block);
    float* const sums = image(block);
    float* const lines[]{line_, second_line_};
    for (int slot = 0; slot < tower_slots; slot += 2) {
      const int plane = pass * tower_slots + slot;
      if (plane >= tower_.set->planes) break;
      for (int odd = 0; odd < 2; ++odd) {
        std::memcpy(lines[odd], between(block, slot + odd),
                    columns_ * element_floats * sizeof(float));
        clear_elements(lines[odd], columns_, width_);
        if (plane + odd < tower_.set->planes) along_u_(lines[odd]);
      }
      for_each_screened(
          tower_.set->offsets[plane / 2], [&](int x, const ComplexLanes& screen) HWY_ATTR {
            const int place = along_u_.place(x);
            const ComplexLanes sum =
                add_scaled(load_element(sums, x), screen.real, load_element(lines[0], place));
            store_element(plus_i(sum, scaled(load_element(lines[1], place), screen.imag)), sums, x);
          });
    }
  }

  void take_planes(int pass, std::size_t block) {
    find_plane_sags(block);
    const float* const values = image(block);
    float* const lines[]{line_, second_line_};
    for (int slot = 0; slot < tower_slots; slot += 2) {
      const int plane = pass * tower_slots + slot;
      if (plane < tower_.set->planes) {
        for_each_screened(
            tower_.set->offsets[plane / 2], [&](int x, const ComplexLanes& screen) HWY_ATTR {
              const ComplexLanes value = load_element(values, x);
              store_element(scaled(value, screen.real), lines[0], x);
              store_element(scaled({Neg(value.imag), value.real}, screen.imag), lines[1], x);
            });
      }
      for (int odd = 0; odd < 2; ++odd) {
        float* const target = between(block, slot + odd);
        if (plane + odd >= tower_.set->planes) {
          clear_elements(target, 0, columns_);
          continue;
        }
        along_u_(lines[odd]);
        for (std::size_t u = 0; u < columns_; ++u)
          store_element(load_element(lines[odd], along_u_.place(static_cast<int>(u))), target, u);
      }
    }
  }

  bool is_reached(int u) const { return u >= tower_.reach.u.begin && u < tower_.reach.u.end; }

  void image_to_strips(std::size_t block, float* strips) {
    const float* const sums = image(block);
    screen_centre(block, [&](int x) HWY_ATTR { return load_element(sums, x); }, line_);
    along_u_(line_);
    const float* const zeros = second_line_;
    clear_elements(second_line_, 0, 1);
    for (int strip = strips_.begin; strip < strips_.end; ++strip) {
      const float* sources[float_lanes];
      for (int i = 0; i < float_lanes; ++i) {
        const int u = strip * float_lanes + i;
        sources[i] = is_reached(u)
                         ? line_ + along_u_.place(tower_.cells.u.begin - u) * element_floats
                         : zeros;
      }
      float* const first =
          strips + ((strip - strips_.begin) * blocks_ + block) * float_lanes * element_floats;
      transpose_elements([&](int i) { return sources[i]; },
                         [&](int i) { return first + i * element_floats; });
    }
  }

  /// Leaves each block of the image still to be transformed along u.
  void strips_to_image(HalfPlane& plane) {
    for (std::size_t block = 0; block < blocks_; ++block) {
      for (int u = tower_.reach.u.end; u < tower_.reach.u.begin + tower_.length_u; ++u)
        store_element(zero_lanes(), image(block), along_u_.wrapped(tower_.cells.u.begin - u));
    }
    const IndexRange rows = tower_.reach.v;
    for (int strip = strips_.begin; strip < strips_.end; ++strip) {
      const float* const cells = plane.at(strip, rows.begin);
      for (int i = 0; i < tower_.length_v; ++i) {
        store_element(i < rows.size() ? load_element(cells, i) : zero_lanes(), line_,
                      along_v_.wrapped(tower_.cells.v.begin - rows.begin - i));
      }
      along_v_(line_);
      // A cell out of reach goes to the spare element at the block's end.
      std::size_t targets[float_lanes];
      for (int i = 0; i < float_lanes; ++i) {
        const int u = strip * float_lanes + i;
        targets[i] = is_reached(u) ? along_u_.wrapped(tower_.cells.u.begin - u) : width_;
      }
      for (std::size_t block = 0; block < blocks_; ++block) {
        const int y = static_cast<int>(block) * float_lanes;
        float* const first = image(block);
        transpose_elements([&](int i) { return line_ + along_v_.place(y + i) * element_floats; },
                           [&](int i) { return first + targets[i] * element_floats; });
      }
    }
  }

  void finish_image(std::size_t block) {
    std::memcpy(line_, image(block), width_ * element_floats * sizeof(float));
    along_u_(line_);
    screen_centre(
        block, [&](int x) HWY_ATTR { return load_element(line_, along_u_.place(x)); },
        image(block));
  }

  const TowerJob& job_;
  const Tower& tower_;
  TowerWork& work_;
  const BatchFft& along_u_;
  const BatchFft& along_v_;
  std::size_t width_;
  std::size_t columns_;
  std::size_t rows_;
  std::size_t blocks_;
  IndexRange strips_;
  float* line_ = nullptr;
  float* second_line_ = nullptr;
  float* sags_ = nullptr;
};

void grid_steps(const TowerJob& job, TowerWork& work, BulkVector<float>& strips) {
  TowerSteps(job, work).grid(strips);
}

void degrid_steps(const TowerJob& job, HalfPlane& plane, TowerWork& work) {
  TowerSteps(job, work).degrid(plane);
}

void add_elements(const TowerJob& job, const float* strip, float* cells) {
  const IndexRange rows = job.tower.reach.v;
  const int first = job.tower.cells.v.begin - rows.begin;
  for (int i = 0; i < rows.size(); ++i)
    add_element(load_element(strip, job.v.fft.place(first - i)), cells, i);
}

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::cpu {

HWY_EXPORT(grid_steps);
HWY_EXPORT(degrid_steps);
HWY_EXPORT(add_elements);

TowerAxis::TowerAxis(int length, const PeriodicField& field)
    : fft(length), squared_cosines(length) {
  for (int k = 0; k < length; ++k)
    squared_cosines[k] = field.squared_cosine(1.0 * std::min(k, length - k) / length);
}

void grid_tower(const TowerJob& job, TowerWork& work, BulkVector<float>& strips) {
  HWY_DYNAMIC_DISPATCH(grid_steps)(job, work, strips);
}

void add_strip(const TowerJob& job, const BulkVector<float>& strips, int strip, HalfPlane& plane) {
  const Tower& tower = job.tower;
  const IndexRange own = strips_of(tower.reach.u, plane.lanes);
  if (strip < own.begin || strip >= own.end) return;
  const std::size_t floats = std::size_t{2} * plane.lanes * tower.length_v;
  HWY_DYNAMIC_DISPATCH(add_elements)
  (job, &strips[(strip - own.begin) * floats], plane.at(strip, tower.reach.v.begin));
}

void degrid_tower(const TowerJob& job, HalfPlane& plane, TowerWork& work) {
  HWY_DYNAMIC_DISPATCH(degrid_steps)(job, plane, work);
}

}  // namespace uvsplat::cpu
#endif
