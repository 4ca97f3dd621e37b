#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>

#include "compute/vulkan/fourier/vkfft_plan.hpp"
#include "engine/core/run_context.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/gpu/device_grid.hpp"

namespace uvsplat {

/// A transform's length as a few parts of a length that VkFFT does in one pass. On lavapipe that
/// is twice as fast as giving it the whole length, and it prunes the empty inputs for free.
struct LengthSplit {
  /// VkFFT is at its best on three passes of radix 8.
  static constexpr int best_part = 512;

  int parts = 1;
  int part_length = 0;

  int length() const { return parts * part_length; }
  /// The split of a length, if it has one.
  static std::optional<LengthSplit> of(int length);
};

/// How many rows the two passes over a plane transform.
using PassRows = std::array<int, 2>;

/// For a shader with so many invocations in each of so many rows.
gpu::Workgroups along_rows(int invocations, int rows);

/// A slab of device memory, and the VkFFT plan that transforms all of it in parts of one length.
class RowTransform {
 public:
  /// A binding can start at any multiple of this many rows, of any even length.
  static constexpr int row_grain = 16;

  /// The plan is checked against an impulse before it is trusted.
  RowTransform(gpu::Device& device, LengthSplit split, const PassRows& passes);
  /// One of the device's last few, if it suits, since planning takes long. Its users take turns.
  static std::shared_ptr<RowTransform> shared(gpu::Device& device, LengthSplit split,
                                              const PassRows& passes);

  LengthSplit split() const { return split_; }
  /// How many rows of the full length the slab holds: an even number.
  int rows() const { return rows_; }
  gpu::BufferRange slab() const { return slab_.whole(); }
  /// A shader that includes slab.glsl, for this length.
  gpu::Shader shader(std::string_view spirv) const {
    return {spirv, {split_.parts, split_.part_length}};
  }
  /// One that includes split.glsl too, for this many inputs.
  gpu::Shader split_shader(std::string_view spirv, int inputs) const {
    return {spirv, {split_.parts, split_.part_length, (inputs - 1) / split_.part_length + 1}};
  }
  /// Cuts `rows` into slabs of a multiple of `grain` rows, and submits the work on each.
  void for_each_slab(IndexRange rows, int grain, const RunContext& context,
                     const std::function<void(IndexRange)>& work) const;
  void transform() { plan_.transform(); }
  /// Fills the slab from `rows` rows, in which `column` is the first of `inputs`, and transforms
  /// it.
  void transform_rows(const gpu::BufferRange& source, int rows, IndexRange inputs, int column);
  /// Stores the slab's `outputs` in some rows of a grid.
  void collect_rows(const gpu::DeviceGrid& grid, int slot, IndexRange rows,
                    IndexRange outputs) const;
  /// Stores them as the columns `filled` of `target`, which has a row for each output.
  void collect_columns(const gpu::Buffer& target, std::size_t row_bytes, IndexRange outputs,
                       IndexRange filled) const;

 private:
  gpu::Device& device_;
  LengthSplit split_;
  int rows_;
  gpu::Buffer slab_;
  VkFftPlan plan_;
};

}  // namespace uvsplat
