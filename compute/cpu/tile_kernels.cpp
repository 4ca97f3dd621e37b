#include "compute/cpu/tile_kernels.hpp"

#include <cstring>
#include <utility>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "compute/cpu/tile_kernels.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "compute/cpu/footprint-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace uvsplat::cpu::HWY_NAMESPACE {

constexpr std::size_t prefetch_distance = 6;

template <class Real>
SampleBlock<Real>& thread_block() {
  // NOLINTNEXTLINE(modernize-make-unique): made here, where this instruction set's code can be.
  thread_local const std::unique_ptr<SampleBlock<Real>> block(new SampleBlock<Real>);
  block->size = 0;
  return *block;
}

/// Appends a run's weights and values. It reads and writes whole vectors, past the run's end.
template <class Real>
HWY_INLINE void append_values(const TileInputs<Real>& inputs, const ChannelRun& run, double sign,
                              SampleBlock<Real>& block) {
  const SampleChunk& chunk = inputs.samples[run.chunk];
  const hn::Rebind<float, Doubles> floats;
  for (int i = 0; i < run.count; i += double_lanes) {
    const auto weight = PromoteTo(doubles, LoadU(floats, chunk.weight.data() + run.first + i));
    store_as(Mul(weight, Set(doubles, inputs.weight_scale)), &block.weight[block.size + i]);
  }
  const HostValues<Real>& selected = inputs.values;
  if (selected.ones) return;
  constexpr auto reals = SampleBlock<Real>::reals;
  const auto load = [&](const BulkVector<Complex>& values, int part) HWY_ATTR {
    const float* first = reinterpret_cast<const float*>(values.data() + run.first) + part;
    if constexpr (std::is_same_v<Real, float>) {
      return LoadU(reals, first);
    } else {
      return PromoteTo(reals, LoadU(floats, first));
    }
  };
  const auto load_own = [&](const ChunkArrays<Real>& values, int part) HWY_ATTR {
    return LoadU(reals, reinterpret_cast<const Real*>(&values[run.chunk][run.first]) + part);
  };
  const bool is_evaluated = !selected.evaluated.empty();
  const auto conjugation = OddEven(Set(reals, static_cast<Real>(sign)), Set(reals, 1));
  for (int part = 0; part < 2 * run.count; part += SampleBlock<Real>::lanes) {
    auto value = is_evaluated ? load_own(selected.evaluated, part) : load(chunk.value, part);
    if (!is_evaluated && !chunk.remainder.empty()) value = Add(value, load(chunk.remainder, part));
    if (selected.subtracted) value = Sub(value, load_own(*selected.subtracted, part));
    StoreU(Mul(value, conjugation), reals, &block.values[2 * block.size + part]);
  }
}

/// Weights the values, and turns them to the centre of the w-screens.
template <class Real>
HWY_INLINE void weight_values(const TileInputs<Real>& inputs, SampleBlock<Real>& block) {
  constexpr auto reals = SampleBlock<Real>::reals;
  for (int at = 0; at < block.size; at += SampleBlock<Real>::lanes) {
    hn::Vec<decltype(reals)> cosine, sine, real, imag;
    cosine_and_sine(reals, Load(reals, &block.turns[at]), cosine, sine);
    cosine = Mul(cosine, Load(reals, &block.weight[at]));
    sine = Mul(sine, Load(reals, &block.weight[at]));
    if (inputs.with_psf) StoreInterleaved2(cosine, sine, reals, &block.ones[2 * at]);
    if (inputs.values.ones) {
      StoreInterleaved2(cosine, sine, reals, &block.values[2 * at]);
    } else {
      LoadInterleaved2(reals, &block.values[2 * at], real, imag);
      StoreInterleaved2(MulSub(real, cosine, Mul(imag, sine)),
                        MulAdd(real, sine, Mul(imag, cosine)), reals, &block.values[2 * at]);
    }
  }
}

template <class Real>
void spread(const TileInputs<Real>& inputs, const Piece& piece, const SlotWeights<Real>& weights,
            TileBuffer<Real>& tile) {
  SampleBlock<Real>& block = thread_block<Real>();
  const auto add_block = Footprints<Real>::spreader(inputs.support());
  const HostValues<Real>& values = inputs.values;
  for (std::size_t i = 0; i < piece.runs.size(); ++i) {
    const ChannelRun& ahead = piece.runs[std::min(i + prefetch_distance, piece.runs.size() - 1)];
    const SampleChunk& chunk = inputs.samples[ahead.chunk];
    __builtin_prefetch(&chunk.uvw_m[ahead.first / static_cast<std::uint32_t>(chunk.channels())]);
    prefetch_run(chunk.weight.data(), ahead);
    if (!values.evaluated.empty()) {
      prefetch_run(values.evaluated[ahead.chunk].data(), ahead);
    } else if (!values.ones) {
      prefetch_run(chunk.value.data(), ahead);
    }
    if (values.subtracted) prefetch_run((*values.subtracted)[ahead.chunk].data(), ahead);

    const ChannelRun& run = piece.runs[i];
    append_values(inputs, run, block.place(inputs, run), block);
    block.size += run.count;
    if (block.size < block.enough && i + 1 < piece.runs.size()) continue;
    weight_values(inputs, block);
    block.find_taps(inputs);
    add_block(inputs, block, weights, tile);
    block.size = 0;
  }
}

/// Turns the gathered values back from the centre of the w-screens. They stay conjugated.
template <class Real>
HWY_INLINE void turn_back(SampleBlock<Real>& block) {
  constexpr auto reals = SampleBlock<Real>::reals;
  for (int at = 0; at < block.size; at += SampleBlock<Real>::lanes) {
    hn::Vec<decltype(reals)> cosine, sine, real, imag;
    cosine_and_sine(reals, Load(reals, &block.turns[at]), cosine, sine);
    LoadInterleaved2(reals, &block.values[2 * at], real, imag);
    StoreInterleaved2(MulSub(real, cosine, Mul(imag, sine)), MulAdd(real, sine, Mul(imag, cosine)),
                      reals, &block.values[2 * at]);
  }
}

template <class Real>
void gather(TileInputs<Real>& inputs, const Piece& piece, const SlotWeights<Real>& weights,
            const TileBuffer<Real>& tile) {
  SampleBlock<Real>& block = thread_block<Real>();
  const auto sum_block = Footprints<Real>::gatherer(inputs.support());
  ChunkArrays<Real>& prediction = inputs.prediction->chunks;
  std::array<Real, SampleBlock<Real>::enough> signs;
  for (std::size_t first = 0, i = 0; i < piece.runs.size(); ++i) {
    const ChannelRun& ahead = piece.runs[std::min(i + prefetch_distance, piece.runs.size() - 1)];
    const SampleChunk& chunk = inputs.samples[ahead.chunk];
    __builtin_prefetch(&chunk.uvw_m[ahead.first / static_cast<std::uint32_t>(chunk.channels())]);
    prefetch_run(prediction[piece.runs[i].chunk].data(), piece.runs[i]);

    signs[i - first] = static_cast<Real>(block.place(inputs, piece.runs[i]));
    block.size += piece.runs[i].count;
    if (block.size < block.enough && i + 1 < piece.runs.size()) continue;
    block.find_taps(inputs);
    sum_block(inputs, block, weights, tile);
    turn_back(block);
    const Real* value = block.values.data();
    for (std::size_t r = first; r <= i; ++r) {
      const ChannelRun& run = piece.runs[r];
      // Only these elements are this thread's, so no whole vector is written past the run's end.
      Real* __restrict target = reinterpret_cast<Real*>(&prediction[run.chunk][run.first]);
      const Real sign = signs[r - first];
      for (int s = 0; s < run.count; ++s, value += 2) {
        target[2 * s] += value[0];
        target[2 * s + 1] -= sign * value[1];
      }
    }
    first = i + 1;
    block.size = 0;
  }
}

/// A tile's rows are too short for the processor to fetch ahead by itself.
template <class Cell>
HWY_INLINE void prefetch_row(const GridWindow<Cell>& window, int u, int side) {
  for (Cell* corner : window.corners) {
    if (!corner || u >= side) continue;
    for (int v = 0; v < side + 7; v += 64 / sizeof(Cell))
      __builtin_prefetch(corner + u * window.pitch + v);
  }
}

/// Calls move(two cells of the tile, the same two in a slot of the grid) all over the window.
template <class Real, class Cell, class Move>
HWY_INLINE void for_each_pair(TileBuffer<Real>& tile, const GridWindow<Cell>& window, Move move) {
  constexpr int rows_ahead = 3;
  const int side = tile.side;
  for (int u = 0; u < rows_ahead; ++u) prefetch_row(window, u, side);
  for (int u = 0; u < side; ++u) {
    prefetch_row(window, u + rows_ahead, side);
    for (int slot = 0; slot < tile_slots; ++slot) {
      if (!window.corners[slot]) continue;
      Real* own = &tile.cells[static_cast<std::size_t>(u) * side * cell_reals + 2 * slot];
      Cell* theirs = window.corners[slot] + u * window.pitch;
      for (int v = 0; v < side; v += 2) move(own + v * cell_reals, theirs + v);
    }
  }
}

template <class Real>
void add_to_grid(TileBuffer<Real>& tile, const GridWindow<std::complex<Real>>& window) {
  for_each_pair(tile, window, [](const Real* own, std::complex<Real>* theirs) HWY_ATTR {
    const hn::FixedTag<Real, 2> one;
    auto* target = reinterpret_cast<Real*>(theirs);
    if constexpr (std::is_same_v<Real, float>) {
      const hn::FixedTag<Real, 4> two;
      StoreU(Add(Combine(two, LoadU(one, own + cell_reals), LoadU(one, own)), LoadU(two, target)),
             two, target);
    } else {
      StoreU(Add(LoadU(one, own), LoadU(one, target)), one, target);
      StoreU(Add(LoadU(one, own + cell_reals), LoadU(one, target + 2)), one, target + 2);
    }
  });
  std::memset(tile.cells.data(), 0, sizeof(Real) * tile.cells.size());
}

template <class Real>
void load_from_grid(TileBuffer<Real>& tile, const GridWindow<const std::complex<Real>>& window) {
  // A slot that is left as it was holds finite numbers, and gets no weight.
  for_each_pair(tile, window, [](Real* own, const std::complex<Real>* theirs) {
    std::memcpy(own, theirs, sizeof *theirs);
    std::memcpy(own + cell_reals, theirs + 1, sizeof *theirs);
  });
}

template <class Real>
constexpr TileKernels<Real> table{spread<Real>, gather<Real>, add_to_grid<Real>,
                                  load_from_grid<Real>};

const TileKernels<float>* single_kernels() {
  return &table<float>;
}

const TileKernels<double>* double_kernels() {
  return &table<double>;
}

}  // namespace uvsplat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace uvsplat::cpu {

HWY_EXPORT(single_kernels);
HWY_EXPORT(double_kernels);

template <>
const TileKernels<float>& tile_kernels() {
  return *HWY_DYNAMIC_DISPATCH(single_kernels)();
}

template <>
const TileKernels<double>& tile_kernels() {
  return *HWY_DYNAMIC_DISPATCH(double_kernels)();
}

}  // namespace uvsplat::cpu
#endif
