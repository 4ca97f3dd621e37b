#include "compute/vulkan/fourier/volume_transform.hpp"

#include <algorithm>
#include <utility>

namespace uvsplat {
namespace {

constexpr int grain = RowTransform::row_grain;

double longer(const VolumeAxis& axis) {
  return std::max(axis.cells.size(), axis.pixels.size());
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
  along_v_->for_each_slab(footprint.u, grain, context, [&](IndexRange rows) {
    along_v_->transform_rows(grid.rows(slot, rows), rows.size(), footprint.v,
                             grid.column(footprint.v.begin));
    along_v_->collect_columns(next_, sizeof(Complex) * axes_.w.cells.size() * u.size(),
                              axes_.v.pixels, {origin + rows.begin, origin + rows.end});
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
  along_v_->for_each_slab(aligned, grain, context, [&](IndexRange rows) {
    along_v_->transform_rows(current_rows({origin + rows.begin, origin + rows.end}, axes_.v.pixels),
                             rows.size(), axes_.v.pixels, 0);
    along_v_->collect_rows(grid, slot, rows, footprint.v);
  });
}

void VolumeTransform::turn(RowTransform& transform, int rows, IndexRange inputs, IndexRange outputs,
                           const RunContext& context) {
  transform.for_each_slab({0, rows}, grain, context, [&](IndexRange slab) {
    transform.transform_rows(current_rows(slab, inputs), slab.size(), inputs, 0);
    transform.collect_columns(next_, sizeof(Complex) * rows, outputs, slab);
  });
  std::swap(current_, next_);
}

gpu::BufferRange VolumeTransform::current_rows(IndexRange rows, IndexRange inputs) const {
  const std::size_t row_bytes = sizeof(Complex) * inputs.size();
  return current_.range(rows.begin * row_bytes, rows.size() * row_bytes);
}

}  // namespace uvsplat
