#include "compute/methods/projection/cpu_table.hpp"

#include <algorithm>
#include <cmath>

#include "compute/fftw_plan.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat::projection {
namespace {

/// Transforms a line of a screen once for each phase: a ramp across the inputs shifts the outputs.
class LineTransform {
 public:
  LineTransform(const ProjectionPlan& plan, int half)
      : even_(plan.even),
        period_(plan.period()),
        reach_(plan.screen_reach()),
        entries_(plan.grid.oversampling),
        half_(half),
        transform_(period_) {
    for (int phase = 0; phase <= (even_ ? entries_ / 2 : entries_); ++phase) {
      for (int j = -period_; j < period_; ++j)
        ramps_.push_back(phasor(-1.0 * j * phase / (entries_ * period_)));
    }
  }

  /// Calls store(half, cell, value) for each entry.
  template <class Store>
  void operator()(const Complex* line, Store&& store) const {
    const auto period = static_cast<std::size_t>(period_);
    BulkVector<Complex> work(4 * period, Complex{});
    Complex* inputs = work.data();
    Complex* folded = inputs + 2 * period;
    Complex* outputs = folded + period;
    for (int j = -reach_; j <= reach_; ++j)
      inputs[period_ + j] = line[even_ ? std::abs(j) : j + reach_];
    const Complex* ramp = ramps_.data();
    for (int phase = 0; ramp != ramps_.data() + ramps_.size(); ++phase, ramp += 2 * period) {
      for (std::size_t j = 0; j < period; ++j)
        folded[j] = product(inputs[j], ramp[j]) + product(inputs[j + period], ramp[j + period]);
      transform_(folded, outputs);
      // An even line's entries behind the centre are those of the phases that are left out.
      for (int cell = 0; cell < half_; ++cell)
        store({1, entries_ - phase}, cell, outputs[period_ - 1 - cell]);
      for (int cell = 0; cell < half_; ++cell) store({0, phase}, cell, outputs[cell]);
    }
  }

 private:
  bool even_;
  int period_;
  int reach_;
  int entries_;
  int half_;
  cpu::FftwPlan<float> transform_;
  std::vector<Complex> ramps_;
};

}  // namespace

CpuTable::CpuTable(const ProjectionPlan& plan, const KernelSet& set,
                   std::span<const ScreenPoint> screen, const RunContext& context)
    : KernelTable(set),
      sides_(plan.sides()),
      phases_(plan.grid.oversampling + 1),
      block_entries_(static_cast<std::size_t>(set.half()) * set.half()),
      entries_(offset(set.planes.size(), {}, {})) {
  const LineTransform transform(plan, set.half());
  const auto points = static_cast<std::size_t>(plan.screen_side());
  const auto half = static_cast<std::size_t>(set.half());
  const std::size_t halves = static_cast<std::size_t>(sides_) * phases_;
  // As [plane][half along u][cell along u][point along v].
  BulkVector<Complex> between(set.planes.size() * halves * half * points);
  const auto line_of = [&](std::size_t plane, Half u, std::size_t cell) {
    return &between[((plane * halves + (u.side & (sides_ - 1)) * phases_ + u.phase) * half + cell) *
                    points];
  };
  parallel_blocks(set.planes.size() * points, 16, [&](std::size_t first, std::size_t end) {
    std::vector<Complex> line(points);
    for (std::size_t row = first; row < end; ++row) {
      const std::size_t plane = row / points;
      const std::size_t along_v = row % points;
      for (std::size_t i = 0; i < points; ++i) {
        const ScreenPoint& point = screen[along_v * points + i];
        const auto phase =
            static_cast<std::uint32_t>(point.step_phase * (set.planes.begin + plane));
        line[i] = point.amplitude * phasor(-0x1p-32 * phase);
      }
      transform(line.data(),
                [&](Half u, int cell, Complex value) { line_of(plane, u, cell)[along_v] = value; });
    }
  });
  parallel_for(set.planes.size() * halves, [&](std::size_t task) {
    context.check_stop();
    const auto plane = static_cast<int>(task / halves);
    const Half u{static_cast<int>(task % halves) / phases_, static_cast<int>(task % phases_)};
    for (std::size_t row = 0; row < half; ++row) {
      transform(line_of(plane, u, row), [&](Half v, int cell, Complex value) {
        entries_[offset(plane, u, v) + row * half + cell] = value;
      });
    }
  });
}

}  // namespace uvsplat::projection
