#include "compute/vulkan/fourier/vkfft_plan.hpp"

#include <algorithm>
#include <clocale>
#include <complex>
#include <mutex>

#include <fmt/core.h>

#include "engine/core/units.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/gpu/device_error.hpp"

namespace {

/// The limits in force while a plan is made. VkFFT asks the driver for them, so the strict
/// profile's have to reach it through that call.
const uvsplat::gpu::DeviceLimits* planning_limits = nullptr;

void limited_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  vkGetPhysicalDeviceProperties(device, properties);
  VkPhysicalDeviceLimits& limits = properties->limits;
  limits.maxComputeSharedMemorySize = planning_limits->shared_memory_bytes;
  limits.maxComputeWorkGroupInvocations = planning_limits->workgroup_invocations;
  for (std::uint32_t& side : limits.maxComputeWorkGroupSize) {
    side = std::min(side, planning_limits->workgroup_invocations);
  }
}

/// Planning is mostly compiling, so the queue is locked only while VkFFT submits. A window can then
/// go on drawing.
std::mutex* planning_queue_lock = nullptr;

VkResult locked_submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* submissions,
                       VkFence fence) {
  const std::scoped_lock lock(*planning_queue_lock);
  return vkQueueSubmit(queue, count, submissions, fence);
}

/// VkFFT prints numbers into its shaders. It would set the whole process's locale for that, and
/// then restore it from a name that is already freed.
const char* leave_locale(int /*category*/, const char* /*name*/) {
  return nullptr;
}

}  // namespace

#define setlocale leave_locale
#define vkGetPhysicalDeviceProperties limited_properties
#define vkQueueSubmit locked_submit
#include <vkFFT.h>
#undef setlocale
#undef vkGetPhysicalDeviceProperties
#undef vkQueueSubmit

namespace uvsplat {
namespace {

/// Planning goes through the variables above, so plans are made one at a time.
std::mutex planning_lock;

void check(VkFFTResult result) {
  if (result == VKFFT_SUCCESS) return;
  if (result == VKFFT_ERROR_FAILED_TO_ALLOCATE_MEMORY) {
    throw DeviceError(
        "the device ran out of memory while planning transforms; use a smaller --size or less "
        "data");
  }
  if (result == VKFFT_ERROR_FAILED_TO_SUBMIT_QUEUE ||
      result == VKFFT_ERROR_FAILED_TO_WAIT_FOR_FENCES) {
    throw DeviceError(
        "the device was lost while planning transforms; run again, or choose another with "
        "--device");
  }
  throw DeviceError(fmt::format(
      "VkFFT failed with error {}; use a smaller --size, or choose another device with --device",
      static_cast<int>(result)));
}

}  // namespace

/// VkFFT keeps pointers to all of these.
struct VkFftPlan::State {
  gpu::NativeHandles native;
  VkBuffer rows;
  VkBuffer scratch;
  std::uint64_t bytes;
  VkCommandPool pool = VK_NULL_HANDLE;
  VkFence fence = VK_NULL_HANDLE;
  VkFFTApplication application{};

  ~State() {
    vkDestroyFence(native.device, fence, nullptr);
    vkDestroyCommandPool(native.device, pool, nullptr);
  }
};

VkFftPlan::VkFftPlan(gpu::Device& device, int length, gpu::Buffer& rows)
    : device_(device),
      length_(length),
      rows_(rows),
      scratch_(device, rows.bytes()),
      state_(
          new State{device.native(), rows.whole().buffer, scratch_.whole().buffer, rows.bytes()}) {
  State& state = *state_;
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = state.native.queue_family};
  const VkFenceCreateInfo fence{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
  if (vkCreateCommandPool(state.native.device, &pool, nullptr, &state.pool) != VK_SUCCESS ||
      vkCreateFence(state.native.device, &fence, nullptr, &state.fence) != VK_SUCCESS) {
    check(VKFFT_ERROR_MALLOC_FAILED);
  }

  VkFFTConfiguration configuration{};
  configuration.FFTdim = 1;
  configuration.size[0] = length;
  configuration.numberBatches = rows.bytes() / (2 * sizeof(float) * length);
  configuration.physicalDevice = &state.native.physical_device;
  configuration.device = &state.native.device;
  configuration.queue = &state.native.queue;
  configuration.commandPool = &state.pool;
  configuration.fence = &state.fence;
  configuration.buffer = &state.rows;
  configuration.bufferSize = &state.bytes;
  configuration.userTempBuffer = 1;
  configuration.tempBuffer = &state.scratch;
  configuration.tempBufferSize = &state.bytes;
  configuration.useLUT = 1;  // A shader's sine may be good to 2⁻¹¹ only.
  configuration.makeForwardPlanOnly = 1;
  configuration.isCompilerInitialized = 1;

  const std::scoped_lock lock(planning_lock);
  [[maybe_unused]] static const int compiler_ready = glslang_initialize_process();
  planning_limits = &device.limits();
  planning_queue_lock = &state.native.queue_lock;
  static const auto plain_numbers = newlocale(LC_ALL_MASK, "C", nullptr);
  const auto callers_locale = uselocale(plain_numbers);
  const VkFFTResult result = initializeVkFFT(&state.application, configuration);
  uselocale(callers_locale);
  check(result);
}

VkFftPlan::~VkFftPlan() {
  device_.commands().drain();
  deleteVkFFT(&state_->application);
}

void VkFftPlan::transform() {
  device_.commands().record([&](VkCommandBuffer commands) {
    VkFFTLaunchParams launch{};
    launch.commandBuffer = &commands;
    check(VkFFTAppend(&state_->application, -1, &launch));
  });
}

void VkFftPlan::check_with_impulse(double tolerance, std::string_view cure) {
  const int place = 3 % length_;
  std::vector<std::complex<float>> row(length_);
  row[place] = 1;
  device_.commands().fill(rows_.whole());
  rows_.write<std::complex<float>>(row);
  transform();
  rows_.read(std::span(row));
  for (int k = 0; k < length_; ++k) {
    const auto expected = std::polar(1.0, -2 * pi * place * k / length_);
    if (std::abs(std::complex<double>(row[k]) - expected) < tolerance) continue;
    throw DeviceError(fmt::format("Fourier transforms of length {} come out wrong on {}; {}",
                                  length_, device_.info().name, cure));
  }
}

}  // namespace uvsplat
