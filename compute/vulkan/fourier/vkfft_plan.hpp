#pragma once

#include <memory>
#include <string_view>

#include "engine/gpu/buffer.hpp"
#include "engine/gpu/device.hpp"

namespace uvsplat {

/// The only door to VkFFT's 30,000-line header: in-place transforms, with the sign exp(−2πi jk/N),
/// of contiguous rows of complex floats.
class VkFftPlan {
 public:
  /// `rows` must outlive it.
  VkFftPlan(gpu::Device& device, int length, gpu::Buffer& rows);
  VkFftPlan(const VkFftPlan&) = delete;
  VkFftPlan& operator=(const VkFftPlan&) = delete;
  ~VkFftPlan();

  void transform();
  /// Transforms an impulse in the rows. If it comes out wrong, the ResourceError ends with `cure`.
  void check_with_impulse(double tolerance, std::string_view cure);

 private:
  struct State;

  gpu::Device& device_;
  int length_;
  gpu::Buffer& rows_;
  gpu::Buffer scratch_;
  std::unique_ptr<State> state_;
};

}  // namespace uvsplat
