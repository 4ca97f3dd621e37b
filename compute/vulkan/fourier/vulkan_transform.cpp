#include "compute/vulkan/fourier/vulkan_transform.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "compute/vulkan/fourier/kept_screens.hpp"
#include "compute/vulkan/fourier/row_transform.hpp"
#include "compute/vulkan/vulkan_image.hpp"
#include "engine/gpu/device_grid.hpp"
#include "shaders/fourier/fourier.h"
#include "spirv/fourier.hpp"

namespace uvsplat {
namespace {

using glsl::FourierParameters;

/// Shaders take rows and columns two at a time.
constexpr int paired = 2;

/// An image axis, counted from its centre and widened to even ends, since shaders work on pairs.
IndexRange paired_span(int pixels) {
  return {-(pixels / 2 + 1) / 2 * 2, (pixels - pixels / 2 + 1) / 2 * 2};
}

class VulkanTransform final : public GridTransform {
 public:
  VulkanTransform(gpu::Device& device, const ImagingPlan& plan)
      : device_(device), commands_(device.commands()), plan_(plan) {
    const PassRows passes{static_cast<int>(plan.span_u()) + 2,
                          paired_span(plan.geometry.height).size()};
    const auto make = [&](int length) {
      return RowTransform::shared(device, LengthSplit::of(length).value(), passes);
    };
    along_u_ = make(plan.grid_width);
    along_v_ = make(plan.grid_height);
  }

  std::unique_ptr<Grid> make_grid(const CellBox& cells, int slots) override {
    if (!screens_) screens_ = KeptScreens::table_for(device_, plan_);
    const std::size_t columns = cells.u.size();
    const std::size_t rows = paired_span(plan_.geometry.height).size();
    between_ = gpu::Buffer(device_, std::max(rows * gpu::padded_row_bytes(columns),
                                             columns * gpu::padded_row_bytes(rows)));
    return std::make_unique<gpu::DeviceGrid>(device_, cells, slots);
  }

  void clear(Image& image) override { commands_.fill(on_device(image).buffer().whole()); }
  void finish() override { commands_.end_stage(); }
  void free_scratch() override {
    between_ = {};
    screens_.reset();
  }

  void add_to_image(const Grid& any_grid, const Plane& plane, Image& any_image,
                    const RunContext& context) override {
    const auto& grid = dynamic_cast<const gpu::DeviceGrid&>(any_grid);
    const VulkanImage& image = on_device(any_image);
    const ImageGeometry& geometry = plan_.geometry;
    const auto [u, v] = plane.footprint;
    const IndexRange y{-geometry.centre_y(), geometry.height - geometry.centre_y()};

    along_v_->for_each_slab(u, paired, context, [&](IndexRange rows) {
      along_v_->transform_rows(grid.rows(plane.slot, rows), rows.size(), v, grid.column(v.begin));
      along_v_->collect_columns(between_, gpu::padded_row_bytes(u.size()), y,
                                {rows.begin - u.begin, rows.end - u.begin});
    });
    along_u_->for_each_slab({0, geometry.height}, paired, context, [&](IndexRange rows) {
      along_u_->transform_rows(between(rows, u), rows.size(), u, 0);
      FourierParameters parameters = screened(plane, rows);
      parameters.first = -geometry.centre_x();
      parameters.count = geometry.width;
      parameters.pitch = image.pitch() / 4;
      commands_.dispatch(along_u_->shader(embedded::fourier_collect_image_comp),
                         {along_u_->slab(), image.rows(rows), screen_rows(rows)}, parameters,
                         along_rows((geometry.width + 3) / 4, rows.size()));
    });
  }

  void from_image(const Image& any_image, const Plane& plane, Grid& any_grid,
                  const RunContext& context) override {
    const auto& grid = dynamic_cast<const gpu::DeviceGrid&>(any_grid);
    const VulkanImage& image = on_device(any_image);
    const ImageGeometry& geometry = plan_.geometry;
    const CellBox cells = plane.footprint;
    const IndexRange x = paired_span(geometry.width);
    const IndexRange y = paired_span(geometry.height);

    along_u_->for_each_slab(y, paired, context, [&](IndexRange centred) {
      const IndexRange rows{centred.begin + geometry.centre_y(), centred.end + geometry.centre_y()};
      const IndexRange inside = overlap(rows, {0, geometry.height});
      if (inside != rows) commands_.fill(along_u_->slab());
      FourierParameters parameters = screened(plane, inside);
      parameters.first = x.begin;
      parameters.count = x.size();
      parameters.column = x.begin + geometry.centre_x();
      parameters.pitch = image.pitch();
      gpu::BufferRange slab = along_u_->slab();
      const std::size_t skipped = sizeof(Complex) * plan_.grid_width * (inside.begin - rows.begin);
      slab.offset += skipped;
      slab.bytes -= skipped;
      commands_.dispatch(along_u_->split_shader(embedded::fourier_split_image_comp, x.size()),
                         {slab, image.rows(inside), screen_rows(inside)}, parameters,
                         along_rows(along_u_->split().part_length / 2, inside.size()));
      along_u_->transform();
      along_u_->collect_columns(between_, gpu::padded_row_bytes(y.size()), cells.u,
                                {centred.begin - y.begin, centred.end - y.begin});
    });
    along_v_->for_each_slab(cells.u, paired, context, [&](IndexRange rows) {
      along_v_->transform_rows(between({rows.begin - cells.u.begin, rows.end - cells.u.begin}, y),
                               rows.size(), y, 0);
      along_v_->collect_rows(grid, plane.slot, rows, cells.v);
    });
  }

 private:
  /// Some rows of the half-transformed plane, when its rows span `columns`.
  gpu::BufferRange between(IndexRange rows, IndexRange columns) const {
    const std::size_t row_bytes = gpu::padded_row_bytes(columns.size());
    return between_.range(rows.begin * row_bytes, rows.size() * row_bytes);
  }

  gpu::BufferRange screen_rows(IndexRange rows) const {
    return screens_->rows(screens_->distances(rows));
  }

  FourierParameters screened(const Plane& plane, IndexRange rows) const {
    return {.screen_row = rows.begin - plan_.geometry.centre_y(),
            .first_screen_row = screens_->distances(rows).begin,
            .screen_pitch = screens_->pitch(),
            .plane_steps = static_cast<std::uint32_t>(plan_.planes.steps[plane.index])};
  }

  gpu::Device& device_;
  gpu::Commands& commands_;
  ImagingPlan plan_;
  std::shared_ptr<const ScreenTable> screens_;
  std::shared_ptr<RowTransform> along_u_;
  std::shared_ptr<RowTransform> along_v_;
  gpu::Buffer between_;
};

}  // namespace

std::unique_ptr<GridTransform> make_vulkan_transform(gpu::Device& device, const ImagingPlan& plan) {
  return std::make_unique<VulkanTransform>(device, plan);
}

bool is_vulkan_transform_length(int length) {
  return LengthSplit::of(length).has_value();
}

double vulkan_transform_cost(const gpu::DeviceInfo& device, const ImagingPlan& plan) {
  const auto row_ns = [&](int length) {
    if (!device.software) return 0.15 * length;
    return (length % LengthSplit::best_part == 0 ? 16.0 : 28.0) * length;
  };
  // Each slab costs a few commands, however small it is.
  return plan.planes.count() * (plan.span_u() * row_ns(plan.grid_height) +
                                plan.geometry.height * row_ns(plan.grid_width) + 1e5);
}

double vulkan_transform_bytes(const ImagingPlan& plan) {
  return sizeof(Complex) * plan.span_u() * plan.geometry.height +
         4.0 * static_cast<double>(plan.geometry.pixels());
}

}  // namespace uvsplat
