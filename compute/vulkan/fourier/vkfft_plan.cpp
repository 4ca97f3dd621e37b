#include "compute/vulkan/fourier/vkfft_plan.hpp"

#include <algorithm>
#include <bit>
#include <clocale>
#include <complex>
#include <cstring>
#include <mutex>

#include <fmt/core.h>

#include "compute/vulkan/fourier/vkfft_functions.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/cache_file.hpp"
#include "engine/gpu/commands.hpp"
#include "engine/gpu/counters.hpp"
#include "engine/gpu/device_error.hpp"
#include "engine/gpu/pipeline_store.hpp"

namespace {

/// The device that VkFFT is at work on. The functions below take the place of Vulkan's in it.
thread_local const uvsplat::gpu::Device* calling_device = nullptr;

/// The strict profile's limits reach VkFFT through this call.
void limited_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
  vkGetPhysicalDeviceProperties(device, properties);
  const uvsplat::gpu::DeviceLimits& allowed = calling_device->limits();
  VkPhysicalDeviceLimits& limits = properties->limits;
  limits.maxComputeSharedMemorySize = allowed.shared_memory_bytes;
  limits.maxComputeWorkGroupInvocations = allowed.workgroup_invocations;
  for (std::uint32_t& side : limits.maxComputeWorkGroupSize) {
    side = std::min(side, allowed.workgroup_invocations);
  }
}

/// Planning is mostly compiling, so the queue is locked only while VkFFT submits. A window can then
/// go on drawing. VkFFT waits for each of its submissions.
VkResult locked_submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* submissions,
                       VkFence fence) {
  add_counts(*calling_device, {.submissions = 1, .full_waits = 1});
  const std::scoped_lock lock(calling_device->native().queue_lock);
  return vkQueueSubmit(queue, count, submissions, fence);
}

VkResult counted_allocate(VkDevice device, const VkMemoryAllocateInfo* request,
                          const VkAllocationCallbacks* callbacks, VkDeviceMemory* memory) {
  add_counts(*calling_device, {.allocations = 1});
  return vkAllocateMemory(device, request, callbacks, memory);
}

void counted_dispatch(VkCommandBuffer commands, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  add_counts(*calling_device, {.dispatches = 1});
  vkCmdDispatch(commands, x, y, z);
}

VkResult cached_pipelines(VkDevice device, VkPipelineCache /*none*/, std::uint32_t count,
                          const VkComputePipelineCreateInfo* requests,
                          const VkAllocationCallbacks* callbacks, VkPipeline* pipelines) {
  return vkCreateComputePipelines(device, pipeline_cache(*calling_device), count, requests,
                                  callbacks, pipelines);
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
#define vkAllocateMemory counted_allocate
#define vkCmdDispatch counted_dispatch
#define vkCreateComputePipelines cached_pipelines
#include <vkFFT.h>

#undef setlocale
#undef vkGetPhysicalDeviceProperties
#undef vkQueueSubmit
#undef vkAllocateMemory
#undef vkCmdDispatch
#undef vkCreateComputePipelines

namespace uvsplat {
namespace {

/// VkFFT's planner and its compiler are used by one thread at a time.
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

/// The cache file for a plan's SPIR-V, named for all that shapes it. No pointer may be set yet.
std::string shaders_file(const gpu::Device& device, const VkFFTConfiguration& configuration,
                         std::uint64_t bytes) {
  const std::string_view settings(reinterpret_cast<const char*>(&configuration),
                                  sizeof configuration);
  const std::string key = fmt::format(
      "{} {} {} {} {} {} {}", VkFFTGetVersion(), bytes, driver_key(device), device.info().name,
      device.limits().shared_memory_bytes, device.limits().workgroup_invocations, settings);
  return fmt::format("vkfft/{}-{:016x}", configuration.size[0], std::hash<std::string>()(key));
}

void initialise(VkFFTApplication& application, VkFFTConfiguration configuration,
                const std::string& cache_file) {
  // Other lengths may take Bluestein's algorithm, whose shaders are stored in another order than
  // they are made in.
  const bool cached = std::has_single_bit(configuration.size[0]);
  std::optional<std::string> shaders = cached ? read_cache_file(cache_file) : std::nullopt;
  const std::scoped_lock lock(planning_lock);
  if (shaders) {
    configuration.loadApplicationFromString = 1;
    configuration.loadApplicationString = shaders->data();
  } else {
    [[maybe_unused]] static const int compiler_ready = glslang_initialize_process();
    configuration.saveApplicationToString = cached ? 1 : 0;
  }
  static const auto plain_numbers = newlocale(LC_ALL_MASK, "C", nullptr);
  const auto callers_locale = uselocale(plain_numbers);
  const VkFFTResult result = initializeVkFFT(&application, configuration);
  uselocale(callers_locale);
  check(result);
  if (configuration.saveApplicationToString == 0) return;
  write_cache_file(cache_file, {static_cast<const char*>(application.saveApplicationString),
                                application.applicationStringSize});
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

  VkFFTConfiguration configuration;
  std::memset(&configuration, 0, sizeof configuration);  // Its padding is hashed too.
  configuration.FFTdim = 1;
  configuration.size[0] = length;
  configuration.numberBatches = rows.bytes() / (2 * sizeof(float) * length);
  configuration.userTempBuffer = 1;
  configuration.useLUT = 1;  // A shader's sine may be good to 2⁻¹¹ only.
  configuration.makeForwardPlanOnly = 1;
  configuration.isCompilerInitialized = 1;
  const std::string cache_file = shaders_file(device, configuration, state.bytes);
  configuration.physicalDevice = &state.native.physical_device;
  configuration.device = &state.native.device;
  configuration.queue = &state.native.queue;
  configuration.commandPool = &state.pool;
  configuration.fence = &state.fence;
  configuration.buffer = &state.rows;
  configuration.bufferSize = &state.bytes;
  configuration.tempBuffer = &state.scratch;
  configuration.tempBufferSize = &state.bytes;
  calling_device = &device;
  initialise(state.application, configuration, cache_file);
}

VkFftPlan::~VkFftPlan() {
  device_.commands().drain();
  deleteVkFFT(&state_->application);
}

void VkFftPlan::transform() {
  device_.commands().record([&](VkCommandBuffer commands) {
    calling_device = &device_;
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
