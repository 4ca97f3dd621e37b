#include "compute/nufft/device_nufft.hpp"

#include <algorithm>
#include <limits>

#include <fmt/core.h>

#include "compute/vulkan/fourier/volume_transform.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::nufft {
namespace {

constexpr std::size_t chunk_points = 1 << 16;

/// With pixels of one radian and a wavelength of one metre, u and v are in turns a pixel. W is in
/// planes.
ImagingPlan as_imaging_plan(const Plan& plan) {
  const Triple shape = as_triple(plan.request.shape);
  const Triple grid = as_triple(plan.grid);
  ImagingPlan imaging{.geometry = {shape[1], shape[2], 1},
                      .extent = {.count = plan.request.points, .max_u = 0.5, .max_v = 0.5},
                      .epsilon = plan.request.epsilon,
                      .kernel = plan.kernel,
                      .grid_width = grid[1],
                      .grid_height = grid[2],
                      .predicted_error = plan.corner_error};
  if (plan.axes() == 3) {
    imaging.extent.max_w = grid[0];
    imaging.planes = {
        .slabs_per_w = 1, .slabs = grid[0], .touched = plan.kernel.support, .kernel = plan.kernel};
  }
  return imaging;
}

/// The device's transform has the sign exp(−i…), so a point at k goes to the cell at −k.
SampleSet as_samples(std::span<const double> points, const Plan& plan) {
  const int axes = plan.axes();
  const auto wrapped = [](double turns) { return turns - std::round(turns); };
  SampleSet samples(gpu::groups_for(plan.request.points, chunk_points));
  parallel_blocks(plan.request.points, chunk_points, [&](std::size_t first, std::size_t end) {
    SampleChunk& chunk = samples[first / chunk_points];
    chunk.frequency_hz = {light_speed_m_s};
    chunk.value.assign(end - first, Complex{});
    chunk.weight.assign(end - first, 1.0F);
    chunk.uvw_m.resize(end - first);
    const double* point = &points[first * axes];
    for (Uvw& uvw : chunk.uvw_m) {
      uvw = {wrapped(in_turns(point[axes - 2])), -wrapped(in_turns(point[axes - 1]))};
      // Plane 0 is half a period below the origin, so no w is negative and nothing is conjugated.
      const double planes = plan.grid[0];
      if (axes == 3)
        uvw.w = planes * (0.5 + wrapped(plan.kernel.start(0) / planes - in_turns(point[0])));
      point += axes;
    }
  });
  return samples;
}

int round_up(int count, int step) {
  return (count + step - 1) / step * step;
}

CellBox touched_cells(const Gridder& gridder, IndexRange planes) {
  CellBox cells;
  for (int plane = planes.begin; plane < planes.end; ++plane)
    cells = hull(cells, gridder.footprint(plane));
  return cells;
}

VolumeAxes volume_axes(const Plan& plan, CellBox touched) {
  touched.u.end = touched.u.begin + round_up(touched.u.size(), RowTransform::row_grain);
  const Triple shape = as_triple(plan.request.shape);
  const Triple grid = as_triple(plan.grid);
  const auto axis = [&](int index, IndexRange cells) {
    const int centre = shape[index] / 2;
    return VolumeAxis{
        grid[index], cells, {-round_up(centre, 2), round_up(shape[index] - centre, 2)}};
  };
  const int support = plan.kernel.support;

  return {plan.axes() == 2 ? VolumeAxis{0, {0, 1}, {0, 1}}
                           : axis(0, {-grid[0] / 2, round_up(grid[0] / 2 + support - 1, 2)}),
          axis(1, touched.u), axis(2, touched.v)};
}

/// The gridders keep sums between calls that they take to be finite, so nothing else may reach
/// them. Returns false after filling the results with NaN, as the sum would have.
bool all_finite(std::span<const Complex> inputs, std::span<Complex> results) {
  const auto finite = [](Complex z) { return std::isfinite(z.real()) && std::isfinite(z.imag()); };
  if (std::ranges::all_of(inputs, finite)) return true;
  constexpr float nan = std::numeric_limits<float>::quiet_NaN();
  std::ranges::fill(results, Complex{nan, nan});
  return false;
}

class DeviceTransform final : public Transform {
 public:
  DeviceTransform(std::unique_ptr<VulkanBackend> backend, MakeGridder make_gridder,
                  const Plan& plan, std::span<const double> points)
      : backend_(std::move(backend)),
        plan_(as_imaging_plan(plan)),
        shape_(as_triple(plan.request.shape)),

        samples_(as_samples(points, plan)),
        gridder_(make_gridder(backend_->device(), plan_, samples_, {})),
        axes_(volume_axes(plan, touched_cells(*gridder_, {0, plan_.planes.count()}))),
        grid_(backend_->device(), {axes_.u.cells, axes_.v.cells},
              std::min(gridder_->planes_per_pass(), plan_.planes.count())),
        volume_(backend_->device(), axes_),
        padded_(std::size_t{1} * axes_.w.pixels.size() * axes_.u.pixels.size() *
                axes_.v.pixels.size()) {
    for (int axis = 0; axis < plan.axes(); ++axis)
      correction_[3 - plan.axes() + axis] = plan.correction(axis);
  }

  void forward(const Complex* image, Complex* values, const RunContext& context) override {
    if (!all_finite({image, pixels()}, {values, plan_.extent.count})) return;
    // The degridder conjugates what it finds.
    std::ranges::fill(padded_, Complex{});
    const std::size_t width = axes_.u.pixels.size();
    for_each_pixel({width, 1, axes_.w.pixels.size() * width}, 1,
                   [&](std::size_t pixel, Complex& padded, float factor) {
                     padded = std::conj(image[pixel]) * factor;
                   });
    volume_.from_image(padded_, context);
    const Values predicted = gridder_->start_prediction();
    for_each_pass([&](IndexRange planes) {
      for_each_plane(planes, &VolumeTransform::take_plane, context);
      gridder_->degrid(planes, grid_, context);
    });
    for (const BulkVector<Complex>& chunk : predicted.download(samples_))
      values = std::ranges::copy(chunk, values).out;
  }

  void adjoint(const Complex* values, Complex* image, const RunContext& context) override {
    if (!all_finite({values, plan_.extent.count}, {image, pixels()})) return;
    for (SampleChunk& chunk : samples_) {
      std::copy_n(values, chunk.size(), chunk.value.begin());
      values += chunk.size();
    }
    gridder_->reload();
    gridder_->select(Values::data());
    volume_.clear();
    for_each_pass([&](IndexRange planes) {
      gridder_->grid(planes, grid_, context);
      for_each_plane(planes, &VolumeTransform::add_plane, context);
    });
    volume_.to_image(padded_, context);
    // The gridder divides by the sum of the weights.
    const std::size_t width = axes_.v.pixels.size();
    for_each_pixel(
        {axes_.u.pixels.size() * width, width, 1}, static_cast<double>(plan_.extent.count),
        [&](std::size_t pixel, Complex padded, float factor) { image[pixel] = padded * factor; });
  }

 private:
  std::size_t pixels() const { return std::size_t{1} * shape_[0] * shape_[1] * shape_[2]; }

  /// Calls visit(index in the image, the same pixel of `padded_`, its correction times `scale`).
  template <class Visit>
  void for_each_pixel(const std::array<std::size_t, 3>& steps, double scale, Visit visit) {
    Complex* const corner = padded_.data() - (axes_.w.pixels.begin + shape_[0] / 2) * steps[0] -
                            (axes_.u.pixels.begin + shape_[1] / 2) * steps[1] -
                            (axes_.v.pixels.begin + shape_[2] / 2) * steps[2];
    const std::size_t rows = pixels() / shape_[2];
    parallel_blocks(rows, 64, [&](std::size_t first, std::size_t end) {
      for (std::size_t row = first; row < end; ++row) {
        const std::size_t z = row / shape_[1];
        const std::size_t y = row % shape_[1];
        const double factor = scale * correction_[0][z] * correction_[1][y];
        for (int x = 0; x < shape_[2]; ++x) {
          visit(row * shape_[2] + x, corner[z * steps[0] + y * steps[1] + x * steps[2]],
                static_cast<float>(factor * correction_[2][x]));
        }
      }
    });
  }

  /// Skips the passes that no point touches.
  template <class Work>
  void for_each_pass(Work work) {
    const int step = gridder_->planes_per_pass();
    for (int first = 0; first < plan_.planes.count(); first += step) {
      const IndexRange planes{first, std::min(first + step, plan_.planes.count())};
      if (!touched_cells(*gridder_, planes).empty()) work(planes);
    }
  }

  void for_each_plane(IndexRange planes, decltype(&VolumeTransform::add_plane) step,
                      const RunContext& context) {
    for (int plane = planes.begin; plane < planes.end; ++plane) {
      const CellBox footprint = gridder_->footprint(plane);
      if (!footprint.empty())
        (volume_.*step)(plane, grid_, plane - planes.begin, footprint, context);
    }
  }

  std::unique_ptr<VulkanBackend> backend_;
  ImagingPlan plan_;
  Triple shape_;

  SampleSet samples_;
  std::unique_ptr<Gridder> gridder_;
  VolumeAxes axes_;
  gpu::DeviceGrid grid_;
  VolumeTransform volume_;
  BulkVector<Complex> padded_;  ///< The image as the transform has it, with even ends.
  std::array<std::vector<double>, 3> correction_{{{1.0}}};
};

}  // namespace

Plan plan_for_device(const Request& request, const CostModel& model) {
  return make_plan(request, {model.rounding_error, model.lookup_error, model.good_length,
                             [&](const Plan& plan) { return model.cost(as_imaging_plan(plan)); }});
}

std::string device_shortfall(const Plan& plan, const CostModel& model, VulkanBackend& backend) {
  struct Need {
    double bytes, most;
    const char* where;
  };
  const ImagingPlan imaging = as_imaging_plan(plan);
  // Kernels overhang the grid, and footprints are rounded outwards to a gridder's bins.
  constexpr int overhang = 3 * max_support;
  const VolumeAxes axes =
      volume_axes(plan, {{0, imaging.grid_width + overhang}, {0, imaging.grid_height + overhang}});
  const double plane_bytes = 1.0 * sizeof(Complex) * axes.u.cells.size() * axes.v.cells.size();
  const auto binding = static_cast<double>(backend.device().limits().storage_buffer_bytes);
  for (const Need& need :
       {Need{model.bytes(imaging) + 2 * axes.buffer_bytes(), backend.memory_bytes(), "in all"},
        Need{std::max(axes.buffer_bytes(), plane_bytes), model.max_array_bytes, "in one piece"},
        Need{axes.binding_bytes(), binding, "in one binding"}}) {
    if (need.bytes <= need.most) continue;
    return fmt::format("{} {}, and {} allows {}", format_bytes(need.bytes), need.where,
                       backend.device_name(), format_bytes(need.most));
  }
  if (imaging.planes.count() <= max_w_planes) return {};
  return fmt::format("{} planes, and a device takes {}", imaging.planes.count(), max_w_planes);
}

std::unique_ptr<Transform> make_device_transform(std::unique_ptr<VulkanBackend> backend,
                                                 MakeGridder make_gridder, const Plan& plan,
                                                 std::span<const double> points) {
  return std::make_unique<DeviceTransform>(std::move(backend), make_gridder, plan, points);
}

}  // namespace uvsplat::nufft
