#pragma once

#include <array>
#include <exception>
#include <functional>
#include <unordered_map>

#include "engine/gpu/device_state.hpp"
#include "engine/gpu/hazards.hpp"
#include "engine/gpu/staging_ring.hpp"
#include "engine/gpu/submission.hpp"

namespace uvsplat::gpu {

/// What lies behind Commands: its submissions, numbered from 1, the barriers between its commands,
/// and the lifetimes of the resources that they use.
class Stream {
 public:
  using Recorder = std::function<void(Submission&, const vk::raii::CommandBuffer&)>;

  explicit Stream(Device& device);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  Device& device() { return device_; }
  PipelineCache& pipelines() { return pipelines_; }
  StagingRing& staging() { return staging_; }
  const std::shared_ptr<MemoryPool>& pool() { return pool_; }

  /// Turns Vulkan's errors into ours, and throws any that has ended the stream.
  void guarded(const std::function<void()>& action);
  /// Records a command, behind a barrier if it depends on an earlier one.
  void command(std::span<const Access> accesses, const WorkCounts& work, const Recorder& recorder);
  /// Records one that may use any resource that exists.
  void opaque_command(const Recorder& recorder);

  void submit(VkSemaphore done = VK_NULL_HANDLE);
  /// Submits unless only transfers have been recorded.
  void start_shaders();
  bool is_done(std::uint64_t submission) const { return submission <= done_; }
  void wait_for(std::uint64_t submission);
  void finish() { wait_for(next_); }
  void drain() noexcept;
  double device_seconds() const;

  /// Gives a new resource its memory.
  void adopt(Resource& resource, std::uint64_t handle, const vk::MemoryRequirements& needs,
             Placement placement, bool is_texture);
  /// No later submission uses the resource's memory.
  std::uint64_t last_use(const Resource& resource) const;
  /// Frees its memory for later commands now, and destroys it once the earlier ones are done.
  void retire(std::shared_ptr<Resource> resource);

 private:
  Submission& numbered(std::uint64_t submission) { return ring_[submission % ring_.size()]; }
  Submission& open();
  void end_on_failure(const std::function<void()>& action);

  Device& device_;
  PipelineCache pipelines_;
  std::shared_ptr<MemoryPool> pool_;
  std::vector<std::pair<std::uint64_t, std::shared_ptr<Resource>>> retired_;
  std::array<Submission, 3> ring_;
  std::uint64_t next_ = 1;  ///< The one that commands are recorded in.
  std::uint64_t done_ = 0;  ///< The last that has been waited for.
  bool has_shaders_ = false;
  std::exception_ptr failure_;
  Hazards hazards_;
  std::unordered_map<std::uint64_t, std::uint64_t> last_uses_;  ///< By handle, until it is done.
  std::uint64_t opaque_commands_ = 0;
  std::uint64_t last_opaque_ = 0;
  StagingRing staging_;  ///< Last, since its buffer retires into the rest.
};

}  // namespace uvsplat::gpu
