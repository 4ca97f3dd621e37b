#include "compute/vulkan/fourier/row_transform.hpp"

#include <algorithm>
#include <vector>

#include "engine/samples/samples.hpp"
#include "shaders/fourier/fourier.h"
#include "spirv/fourier.hpp"

namespace uvsplat {
namespace {

constexpr int max_parts = 16;
constexpr int shortest_part = 64;
constexpr int min_slab_rows = 16;
/// Every device launches this many workgroups along an axis.
constexpr int max_slab_rows = 65535;
constexpr std::size_t max_kept_plans = 4;

/// In rows. The last slab of a pass is transformed whole, and each costs a few commands, in whose
/// time a GPU transforms many rows.
std::size_t work_of(const gpu::Device& device, const PassRows& passes, int slab_rows) {
  const int rows_per_slab_overhead = device.info().software ? 8 : 128;
  return (gpu::groups_for(passes[0], slab_rows) + gpu::groups_for(passes[1], slab_rows)) *
         (slab_rows + rows_per_slab_overhead);
}

int best_slab_rows(const gpu::Device& device, int length, const PassRows& passes) {
  // A software driver is fastest within the processor's cache, and a GPU with much work at once.
  const std::size_t aim = device.info().software ? 8 << 20 : 48 << 20;
  const int fitting = std::max(static_cast<int>(aim / sizeof(Complex) / length), min_slab_rows);
  int best = min_slab_rows;
  for (int rows = best; rows <= fitting; rows += 2) {
    if (work_of(device, passes, rows) < work_of(device, passes, best)) best = rows;
  }
  return best;
}

}  // namespace

std::optional<LengthSplit> LengthSplit::of(int length) {
  if (length % best_part == 0 && length <= max_parts * best_part) {
    return LengthSplit{length / best_part, best_part};
  }
  int part = shortest_part;
  while (length > max_parts * part) part *= 2;
  if (length % part != 0) return {};
  return LengthSplit{length / part, part};
}

gpu::Workgroups along_rows(int invocations, int rows) {
  return {gpu::groups_for(invocations, glsl::fourier_workgroup), static_cast<std::size_t>(rows)};
}

RowTransform::RowTransform(gpu::Device& device, LengthSplit split, const PassRows& passes)
    : device_(device),
      split_(split),
      rows_(best_slab_rows(device, split.length(), passes)),
      slab_(device, sizeof(Complex) * split.length() * rows_),
      plan_(device, split.part_length, slab_) {
  plan_.check_with_impulse(2e-6, "update its driver, or choose another device with --device");
}

std::shared_ptr<RowTransform> RowTransform::shared(gpu::Device& device, LengthSplit split,
                                                   const PassRows& passes) {
  using Plans = std::vector<std::shared_ptr<RowTransform>>;
  if (!device.transform_plans()) device.transform_plans() = std::make_shared<Plans>();
  Plans& kept = *static_cast<Plans*>(device.transform_plans().get());
  const std::size_t min_work =
      work_of(device, passes, best_slab_rows(device, split.length(), passes));
  for (const auto& transform : kept) {
    if (transform->split().parts == split.parts &&
        transform->split().part_length == split.part_length &&
        4 * work_of(device, passes, transform->rows()) <= 5 * min_work) {
      return transform;
    }
  }
  if (kept.size() == max_kept_plans) kept.erase(kept.begin());
  return kept.emplace_back(std::make_shared<RowTransform>(device, split, passes));
}

void RowTransform::for_each_slab(IndexRange rows, int grain, const RunContext& context,
                                 const std::function<void(IndexRange)>& work) const {
  const int step = std::min(rows_, max_slab_rows) / grain * grain;
  for (int first = rows.begin; first < rows.end; first += step) {
    context.check_stop();
    work(overlap({first, first + step}, rows));
    device_.commands().submit();
  }
}

void RowTransform::transform_rows(const gpu::BufferRange& source, int rows, IndexRange inputs,
                                  int column) {
  const auto pitch = static_cast<int>(source.bytes / rows / (2 * sizeof(Complex)));
  device_.commands().dispatch(split_shader(embedded::fourier_split_rows_comp, inputs.size()),
                              {slab(), source},
                              glsl::FourierParameters{inputs.begin, inputs.size(), column, pitch},
                              along_rows(split_.part_length / 2, rows));
  transform();
}

void RowTransform::collect_rows(const gpu::DeviceGrid& grid, int slot, IndexRange rows,
                                IndexRange outputs) const {
  device_.commands().dispatch(shader(embedded::fourier_collect_rows_comp),
                              {slab(), grid.rows(slot, rows)},
                              glsl::FourierParameters{outputs.begin, outputs.size(),
                                                      grid.column(outputs.begin), grid.pitch() / 2},
                              along_rows(outputs.size() / 2, rows.size()));
}

void RowTransform::collect_columns(const gpu::Buffer& target, std::size_t row_bytes,
                                   IndexRange outputs, IndexRange filled) const {
  const auto band = static_cast<int>(std::min<std::size_t>(
      device_.limits().storage_buffer_bytes / row_bytes / row_grain * row_grain, outputs.size()));
  const auto pitch = static_cast<int>(row_bytes / (2 * sizeof(Complex)));
  for (int first = 0; first < outputs.size(); first += band) {
    const int count = std::min(band, outputs.size() - first);
    device_.commands().dispatch(
        shader(embedded::fourier_collect_columns_comp),
        {slab(), target.range(first * row_bytes, count * row_bytes)},
        glsl::FourierParameters{outputs.begin + first, count, filled.begin, pitch, filled.size()},
        {gpu::groups_for(count, 8), gpu::groups_for(filled.size(), 16)});
  }
}

}  // namespace uvsplat
