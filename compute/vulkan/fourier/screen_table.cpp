#include "compute/vulkan/fourier/screen_table.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"
#include "engine/ops/kernels/correction.hpp"

namespace uvsplat {
namespace {

struct Entry {
  std::uint32_t origin_phase = 0;
  std::uint32_t step_phase = 0;
  float correction = 0;
  std::uint32_t unused = 0;
};

/// In units of 2⁻³² turn, so that integer overflow drops whole turns exactly.
std::uint32_t fixed_phase(double turns) {
  return static_cast<std::uint32_t>(static_cast<std::int64_t>(within_half_turn(turns) * 0x1p32));
}

constexpr int aligned_entries = gpu::binding_alignment / sizeof(Entry);

}  // namespace

ScreenTable::ScreenTable(gpu::Device& device, const ImagingPlan& plan)
    : centre_y_(plan.geometry.centre_y()),
      pitch_((plan.geometry.centre_x() / aligned_entries + 1) * aligned_entries),
      buffer_(device, sizeof(Entry) * pitch_ * (centre_y_ + 1)) {
  const Correction correction(plan);
  const double scale_squared = std::pow(plan.geometry.scale_rad, 2);
  const auto fill_row = [&](int y, Entry* row) {
    std::fill_n(row, pitch_, Entry{});
    for (int x = 0; x <= plan.geometry.centre_x(); ++x) {
      if (!plan.geometry.on_sky(plan.geometry.centre_x() - x, centre_y_ - y)) break;
      const double r_squared = std::min((1.0 * x * x + 1.0 * y * y) * scale_squared, 1.0);
      const double n = n_minus_1(r_squared) - plan.planes.n_centre;
      row[x] = {fixed_phase(plan.planes.origin_w * n), fixed_phase(plan.planes.step_w * n),
                static_cast<float>(correction(x, y, n))};
    }
  };
  const std::size_t row_bytes = sizeof(Entry) * pitch_;
  buffer_.write_parts(buffer_.bytes(), row_bytes, [&](auto part, std::size_t offset) {
    parallel_for(part.size() / row_bytes, [&](std::size_t i) {
      fill_row(static_cast<int>(offset / row_bytes + i),
               reinterpret_cast<Entry*>(&part[i * row_bytes]));
    });
  });
}

IndexRange ScreenTable::distances(IndexRange image_rows) const {
  const int first = image_rows.begin - centre_y_;
  const int last = image_rows.end - 1 - centre_y_;
  return {std::max({first, -last, 0}), std::max(-first, last) + 1};
}

gpu::BufferRange ScreenTable::rows(IndexRange distances) const {
  const std::size_t row_bytes = sizeof(Entry) * pitch_;
  return buffer_.range(distances.begin * row_bytes, distances.size() * row_bytes);
}

}  // namespace uvsplat
