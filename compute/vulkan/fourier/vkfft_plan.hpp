#pragma once

#include <memory>

#include "engine/gpu/buffer.hpp"
#include "engine/gpu/device.hpp"

namespace uvsplat {

/// The only door to VkFFT's 30,000-line header: in-place transforms, with the sign exp(−2πi jk/N),
/// of contiguous rows of complex floats.
class VkFftPlan {
 public:
  /// `rows` and `scratch` are whole buffers of the same size.
  VkFftPlan(const gpu::Device& device, int length, const gpu::BufferRange& rows,
            const gpu::BufferRange& scratch);
  VkFftPlan(const VkFftPlan&) = delete;
  VkFftPlan& operator=(const VkFftPlan&) = delete;
  ~VkFftPlan();

  void record(VkCommandBuffer commands);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace uvsplat
