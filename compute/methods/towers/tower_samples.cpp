#include "compute/methods/towers/tower_samples.hpp"

#include <array>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/methods/towers/tower_samples.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "compute/methods/towers/sample_group-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

HWY_NOINLINE void spill_footprint(TowerCells& cells, std::size_t first_cell, int support) {
  if (cells.spilled.empty()) cells.spilled.resize(cells.hits.size() * tower_cell_floats);
  for (int row = 0; row < support; ++row) {
    const std::size_t start = (first_cell + row * cells.pitch) * tower_cell_floats;
    for (std::size_t i = start; i < start + support * tower_cell_floats; ++i)
      cells.spilled[i] += std::exchange(cells.floats[i], 0.0F);
  }
  cells.hits[first_cell] = 0;
}

/// The innermost loops, which touch each sample's square of cells.
template <int Support>
struct Squares {
  using Group = SampleGroup<Support>;
  /// The vectors in a row of the square.
  static constexpr int steps = Group::row_cells * tower_cell_floats / float_lanes;

  static HWY_INLINE FloatVector taps_in_step(const Group& group, int step, int sample) {
    const int cell = step * float_lanes / tower_cell_floats;
    const FloatVector first = Set(float_tag, group.taps_u[cell][sample]);
    if constexpr (cells_a_vector == 1) return first;
    return IfThenElse(FirstN(float_tag, tower_cell_floats), first,
                      Set(float_tag, group.taps_u[cell + cells_a_vector - 1][sample]));
  }

  template <class D = FloatTag>
  static HWY_INLINE FloatVector cell_in_step(const float* cell, int step) {
    if constexpr (hn::MaxLanes(D()) > tower_cell_floats) {
      const auto half = Load(hn::Half<D>(), cell);
      return Combine(D(), half, half);
    } else {
      return Load(D(), cell + step * float_lanes % tower_cell_floats);
    }
  }

  template <class D = FloatTag>
  static HWY_INLINE void sum_steps(const Group& group, const FloatVector (&row)[steps], int sample,
                                   float* cell) {
    constexpr int parts = std::max(tower_cell_floats / float_lanes, 1);
    for (int part = 0; part < parts; ++part) {
      hn::Vec<D> sum = Mul(row[part], taps_in_step(group, part, sample));
#pragma GCC unroll 9
      for (int step = part + parts; step < steps; step += parts)
        sum = MulAdd(row[step], taps_in_step(group, step, sample), sum);
      if constexpr (hn::MaxLanes(D()) > tower_cell_floats) {
        const hn::Half<D> half;
        Store(Add(LowerHalf(half, sum), UpperHalf(half, sum)), half, cell);
      } else {
        Store(sum, D(), cell + part * float_lanes);
      }
    }
  }

  static void spread(const TowerPass& pass, const SampleBatch& batch, TowerCells& cells) {
    const std::size_t pitch = cells.pitch * tower_cell_floats;
    const int max_hits = max_additions(pass.inputs.plan.grid.epsilon);
    float* const floats = cells.floats.data();
    std::uint16_t* const hits = cells.hits.data();
    for (int at = 0; at < batch.size; at += float_lanes) {
      Group group;
      group.find_taps(pass, batch, at, cells.pitch);
      group.deal_to_slots(pass, batch, at);
      const int count = std::min(batch.size - at, float_lanes);
      for (int i = 0; i < count; ++i) {
        const std::size_t first_cell = group.first_cell[i];
        if (HWY_UNLIKELY(++hits[first_cell] > max_hits))
          spill_footprint(cells, first_cell, Support);
        float* line = floats + (first_cell & -cells_a_vector) * tower_cell_floats;
        FloatVector row[steps];
#pragma GCC unroll 18
        for (int step = 0; step < steps; ++step)
          row[step] = Mul(cell_in_step(group.slots[i], step), taps_in_step(group, step, i));
#pragma GCC unroll 9
        for (int v = 0; v < Support; ++v, line += pitch) {
          const FloatVector tap = Set(float_tag, group.taps_v[v][i]);
          for (int step = 0; step < steps; ++step) {
            float* const target = line + step * float_lanes;
            Store(MulAdd(row[step], tap, Load(float_tag, target)), float_tag, target);
          }
        }
      }
    }
  }

  static void gather(const TowerPass& pass, SampleBatch& batch, const TowerCells& cells) {
    const std::size_t pitch = cells.pitch * tower_cell_floats;
    const float* const floats = cells.floats.data();
    for (int at = 0; at < batch.size; at += float_lanes) {
      Group group;
      group.find_taps(pass, batch, at, cells.pitch);
      const int count = std::min(batch.size - at, float_lanes);
      for (int i = 0; i < count; ++i) {
        const std::size_t first_cell = group.first_cell[i];
        const float* line = floats + (first_cell & -cells_a_vector) * tower_cell_floats;
        FloatVector row[steps];
        for (int step = 0; step < steps; ++step) row[step] = Zero(float_tag);
#pragma GCC unroll 9
        for (int v = 0; v < Support; ++v, line += pitch) {
          const FloatVector tap = Set(float_tag, group.taps_v[v][i]);
          for (int step = 0; step < steps; ++step)
            row[step] = MulAdd(Load(float_tag, line + step * float_lanes), tap, row[step]);
        }
        sum_steps(group, row, i, group.slots[i]);
      }
      for (int i = count; i < float_lanes; ++i) std::ranges::fill(group.slots[i], 0.0F);
      group.sum_slots(pass, batch, at);
    }
  }
};

template <int... Index>
auto loops_for(int support, std::integer_sequence<int, Index...> /*indices*/) {
  constexpr int least = tower_supports.begin;
  return std::array{std::pair(&Squares<least + Index>::spread, &Squares<least + Index>::gather)...}
      .at(support - least);
}

auto loops_for(const TowerPlan& plan) {
  return loops_for(plan.grid.kernel.support,
                   std::make_integer_sequence<int, tower_supports.end - tower_supports.begin>());
}

/// Stretches are scattered over the input, so each is fetched well before its turn.
template <class Value>
HWY_INLINE void prefetch_stretch(const Value* values, const Stretch& stretch) {
  const auto* first = reinterpret_cast<const char*>(values + stretch.first);
  for (std::size_t at = 0; at < stretch.count * sizeof(Value) + 32; at += 64)
    __builtin_prefetch(first + at);
}

HWY_INLINE const Stretch& prefetch_ahead(const TowerInputs& inputs, const Tower& tower,
                                         std::size_t index) {
  const std::size_t distance = tower.stretches[index].count < 8 ? 16 : 3;
  const Stretch& ahead = tower.stretches[std::min(index + distance, tower.stretches.size() - 1)];
  const SampleChunk& chunk = inputs.samples[ahead.chunk];
  __builtin_prefetch(&chunk.uvw_m[ahead.first / static_cast<std::uint32_t>(chunk.channels())]);
  prefetch_stretch(chunk.weight.data(), ahead);
  return ahead;
}

void spread_tower(const TowerInputs& inputs, const Tower& tower, int number, TowerCells& cells) {
  const TowerPass pass(inputs, tower, number);
  const auto spread_batch = loops_for(inputs.plan).first;
  const HostValues<float>& values = inputs.values;
  const auto source = [&](std::size_t chunk) {
    return values.evaluated.empty() ? inputs.samples[chunk].value.data()
                                    : values.evaluated[chunk].data();
  };
  cells.hits.assign(cells.pitch * tower.cells.v.size(), 0);
  SampleBatch batch{};
  for (std::size_t i = 0; i < tower.stretches.size(); ++i) {
    const Stretch& ahead = prefetch_ahead(inputs, tower, i);
    if (!values.ones) prefetch_stretch(source(ahead.chunk), ahead);
    if (values.subtracted) prefetch_stretch((*values.subtracted)[ahead.chunk].data(), ahead);

    const Stretch& stretch = tower.stretches[i];
    const float sign = batch.place(pass, stretch);
    if (!values.ones) {
      batch.take_values(stretch, sign, source(stretch.chunk),
                        values.subtracted ? (*values.subtracted)[stretch.chunk].data() : nullptr);
    }
    batch.size += stretch.count;
    if (batch.size < SampleBatch::enough && i + 1 < tower.stretches.size()) continue;
    spread_batch(pass, batch, cells);
    batch.size = 0;
  }
  for (std::size_t i = 0; i < cells.spilled.size(); ++i)
    cells.floats[i] += static_cast<float>(cells.spilled[i]);
  cells.spilled.clear();
}

void gather_tower(const TowerInputs& inputs, const Tower& tower, int number, TowerCells& cells) {
  const TowerPass pass(inputs, tower, number);
  const auto gather_batch = loops_for(inputs.plan).second;
  ChunkValues& prediction = inputs.prediction->chunks;
  std::array<float, SampleBatch::enough> signs;
  SampleBatch batch{};
  for (std::size_t first = 0, i = 0; i < tower.stretches.size(); ++i) {
    const Stretch& ahead = prefetch_ahead(inputs, tower, i);
    prefetch_stretch(prediction[ahead.chunk].data(), ahead);

    signs[i - first] = batch.place(pass, tower.stretches[i]);
    batch.size += tower.stretches[i].count;
    if (batch.size < SampleBatch::enough && i + 1 < tower.stretches.size()) continue;
    gather_batch(pass, batch, cells);
    const float* value = batch.values.data();
    for (std::size_t s = first; s <= i; ++s) {
      const Stretch stretch = tower.stretches[s];
      // Only these elements are this thread's, so no whole vector is written past the end.
      auto* __restrict target = reinterpret_cast<float*>(&prediction[stretch.chunk][stretch.first]);
      const float sign = signs[s - first];
      for (std::size_t k = 0; k < stretch.count; ++k, value += 2) {
        target[2 * k] += value[0];
        target[2 * k + 1] -= sign * value[1];
      }
    }
    first = i + 1;
    batch.size = 0;
  }
}

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::cpu {

HWY_EXPORT(spread_tower);
HWY_EXPORT(gather_tower);

void spread_samples(const TowerInputs& inputs, const Tower& tower, int pass, TowerCells& cells) {
  HWY_DYNAMIC_DISPATCH(spread_tower)(inputs, tower, pass, cells);
}

void gather_samples(const TowerInputs& inputs, const Tower& tower, int pass, TowerCells& cells) {
  HWY_DYNAMIC_DISPATCH(gather_tower)(inputs, tower, pass, cells);
}

}  // namespace uvsplat::cpu
#endif
