#include "compute/vulkan/fourier/volume_transform.hpp"

#include <algorithm>
#include <utility>

#include "shaders/fourier/fourier.h"
#include "spirv/fourier.hpp"

namespace uvsplat {
namespace {

using glsl::FourierParameters;
constexpr int grain = VolumeTransform::row_grain;
/// Every device launches this many workgroups along an axis.
constexpr int most_slab_rows = 65535;

double longer(const VolumeAxis& axis) {
  return std::max(axis.cells.size(), axis.pixels.size());
}

template <class Work>
void for_each_slab(gpu::Device& device, const RowTransform& transform, IndexRange rows,
                   const RunContext& context, Work work) {
  const int step = std::min(transform.rows(), most_slab_rows) / grain * grain;
  for (int first = rows.begin; first < rows.end; first += step) {
    context.check_stop();
    work(overlap({first, first + step}, rows));
    device.commands().submit();
  }
}

}  // namespace

double VolumeAxes::buffer_bytes() const {
  return sizeof(Complex) * longer(w) * longer(u) * v.pixels.size();
}

double VolumeAxes::binding_bytes() const {
  return sizeof(Complex) * grain * v.pixels.size() *
         std::max(longer(w), w.length > 0 ? longer(u) : 1);
}

VolumeTransform::VolumeTransform(gpu::Device& device, const VolumeAxes& axes)
    : device_(device),
      axes_(axes),
      current_(device, static_cast<std::size_t>(axes.buffer_bytes())),
      next_(device, current_.bytes()) {
  const auto make = [&](const VolumeAxis& axis, const VolumeAxis& other, int layers) {
    return RowTransform::shared(device, LengthSplit::of(axis.length).value(),
                                {other.cells.size() * layers, other.pixels.size() * layers});
  };
  along_v_ = make(axes.v, {.cells = axes.u.cells, .pixels = axes.u.cells}, 1);
  along_u_ = make(axes.u, axes.w, axes.v.pixels.size());
  if (axes.w.length > 0) along_w_ = make(axes.w, axes.u, axes.v.pixels.size());
}

void VolumeTransform::clear() {
  device_.commands().fill(next_.whole());
}

void VolumeTransform::add_plane(int plane, const gpu::DeviceGrid& grid, int slot,
                                const CellBox& footprint, const RunContext& context) {
  const IndexRange u = axes_.u.cells;
  const int origin = plane * u.size() - u.begin;
  for_each_slab(device_, *along_v_, footprint.u, context, [&](IndexRange rows) {
    along_v_->transform_rows(grid.rows(slot, rows), rows.size(), footprint.v,
                             grid.column(footprint.v.begin));
    collect_columns(*along_v_, axes_.v.pixels, axes_.w.cells.size() * u.size(),
                    {origin + rows.begin, origin + rows.end});
  });
}

void VolumeTransform::to_image(std::span<Complex> image, const RunContext& context) {
  const auto& [w, u, v] = axes_;
  std::swap(current_, next_);
  turn(*along_u_, v.pixels.size() * w.cells.size(), u.cells, u.pixels, context);
  if (along_w_) turn(*along_w_, u.pixels.size() * v.pixels.size(), w.cells, w.pixels, context);
  current_.read(image);
}

void VolumeTransform::from_image(std::span<const Complex> image, const RunContext& context) {
  const auto& [w, u, v] = axes_;
  current_.write(image);
  turn(*along_u_, v.pixels.size() * w.pixels.size(), u.pixels, u.cells, context);
  if (along_w_) turn(*along_w_, u.cells.size() * v.pixels.size(), w.pixels, w.cells, context);
}

void VolumeTransform::take_plane(int plane, const gpu::DeviceGrid& grid, int slot,
                                 const CellBox& footprint, const RunContext& context) {
  const IndexRange u = axes_.u.cells;
  const int origin = plane * u.size() - u.begin;
  const IndexRange aligned{footprint.u.begin - (footprint.u.begin - u.begin) % grain,
                           footprint.u.end};
  for_each_slab(device_, *along_v_, aligned, context, [&](IndexRange rows) {
    along_v_->transform_rows(current_rows({origin + rows.begin, origin + rows.end}, axes_.v.pixels),
                             rows.size(), axes_.v.pixels, 0);
    along_v_->collect_rows(grid, slot, rows, footprint.v);
  });
}

/// Stores the slab's `outputs` as the columns `filled` of `next_`, whose rows have `columns`.
void VolumeTransform::collect_columns(const RowTransform& transform, IndexRange outputs,
                                      int columns, IndexRange filled) {
  const std::size_t row_bytes = sizeof(Complex) * columns;
  const auto band = static_cast<int>(std::min<std::size_t>(
      device_.limits().storage_buffer_bytes / row_bytes / grain * grain, outputs.size()));
  for (int first = 0; first < outputs.size(); first += band) {
    const int count = std::min(band, outputs.size() - first);
    device_.commands().dispatch(
        transform.shader(embedded::fourier_collect_columns_comp),
        {transform.slab(), next_.range(first * row_bytes, count * row_bytes)},
        FourierParameters{outputs.begin + first, count, filled.begin, columns / 2, filled.size()},
        {gpu::groups_for(count, 8), gpu::groups_for(filled.size(), 16)});
  }
}

void VolumeTransform::turn(RowTransform& transform, int rows, IndexRange inputs, IndexRange outputs,
                           const RunContext& context) {
  for_each_slab(device_, transform, {0, rows}, context, [&](IndexRange slab) {
    transform.transform_rows(current_rows(slab, inputs), slab.size(), inputs, 0);
    collect_columns(transform, outputs, rows, slab);
  });
  std::swap(current_, next_);
}

gpu::BufferRange VolumeTransform::current_rows(IndexRange rows, IndexRange inputs) const {
  const std::size_t row_bytes = sizeof(Complex) * inputs.size();
  return current_.range(rows.begin * row_bytes, rows.size() * row_bytes);
}

}  // namespace uvsplat
