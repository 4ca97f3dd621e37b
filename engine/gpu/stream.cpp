#include "engine/gpu/stream.hpp"

#include <algorithm>
#include <chrono>

#include "engine/core/work_tally.hpp"

namespace uvsplat::gpu {

Stream::Stream(Device& device)
    : device_(device),
      pipelines_(device.state().device, device.state().compiled_pipelines),
      pool_(std::make_shared<MemoryPool>(device.state())),
      ring_{Submission(device), Submission(device), Submission(device)},
      staging_(device) {}

Stream::~Stream() {
  drain();
  // Buffers that were handed over keep the pool.
  pool_->keep_freed(false);
}

void Stream::guarded(const std::function<void()>& action) {
  if (failure_) std::rethrow_exception(failure_);
  try {
    action();
  } catch (const vk::SystemError& error) {
    throw_device_error(error, "running commands");
  }
}

/// After a submission or a wait has failed, nothing that the device holds can be trusted.
void Stream::end_on_failure(const std::function<void()>& action) {
  try {
    guarded(action);
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
}

Submission& Stream::open() {
  if (next_ > ring_.size()) wait_for(next_ - ring_.size());
  guarded([&] { numbered(next_).open(); });
  return numbered(next_);
}

void Stream::command(std::span<const Access> accesses, const WorkCounts& work,
                     const Recorder& recorder) {
  if (numbered(next_).full()) submit();
  Submission& submission = open();
  WorkCounts all = work;
  if (hazards_.add(accesses)) {
    using Flag = vk::AccessFlagBits;
    constexpr auto stages = vk::PipelineStageFlagBits::eAllCommands;
    const vk::MemoryBarrier barrier{.srcAccessMask = Flag::eMemoryWrite,
                                    .dstAccessMask = Flag::eMemoryRead | Flag::eMemoryWrite};
    submission.buffer().pipelineBarrier(stages, stages, {}, barrier, {}, {});
    ++all.barriers;
  }
  for (const Access& access : accesses) last_uses_[access.handle] = next_;
  has_shaders_ = has_shaders_ || work.dispatches + work.draws > 0;
  device_.state().count(all);
  guarded([&] { recorder(submission, submission.buffer()); });
}

void Stream::opaque_command(const Recorder& recorder) {
  hazards_.force_barrier();
  command({}, {}, [&](Submission& submission, const vk::raii::CommandBuffer& buffer) {
    hazards_.force_barrier();
    ++opaque_commands_;
    last_opaque_ = next_;
    has_shaders_ = true;
    recorder(submission, buffer);
  });
}

void Stream::submit(VkSemaphore done) {
  if (done != VK_NULL_HANDLE) open();
  end_on_failure([&] {
    if (!numbered(next_).recording()) return;
    numbered(next_).submit(done);
    ++next_;
    has_shaders_ = false;
    device_.state().count({.submissions = 1});
  });
}

void Stream::start_shaders() {
  if (has_shaders_) submit();
}

void Stream::wait_for(std::uint64_t submission) {
  if (submission == next_) submit();
  const std::uint64_t last = std::min(submission, next_ - 1);
  if (is_done(last) && !failure_) return;
  end_on_failure([&] {
    if (last == next_ - 1) device_.state().count({.full_waits = 1});
    for (; done_ < last; ++done_) {
      const auto start = std::chrono::steady_clock::now();
      numbered(done_ + 1).wait();
      const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - start;
      note_wait(numbered(done_ + 1).stage(), waited.count());
    }
  });
  std::erase_if(retired_, [&](const auto& entry) { return is_done(entry.first); });
  std::erase_if(last_uses_, [&](const auto& entry) { return is_done(entry.second); });
}

void Stream::drain() noexcept {
  try {
    finish();
  } catch (...) {
    // Earlier submissions may still be running.
    for (Submission& submission : ring_) submission.abandon();
  }
}

double Stream::device_seconds() const {
  double seconds = 0;
  for (const Submission& submission : ring_) seconds += submission.device_seconds();
  return seconds;
}

void Stream::adopt(Resource& resource, std::uint64_t handle, const vk::MemoryRequirements& needs,
                   Placement placement, bool is_texture) {
  resource.allocation = pool_->allocate(needs, placement, is_texture, [&] { finish(); });
  resource.pool = pool_;
  resource.stream = this;
  resource.handle = handle;
  resource.opaque_commands_before = opaque_commands_;
}

std::uint64_t Stream::last_use(const Resource& resource) const {
  const auto known = last_uses_.find(resource.handle);
  return std::max({resource.allocation.busy_until, known == last_uses_.end() ? 0 : known->second,
                   opaque_commands_ > resource.opaque_commands_before ? last_opaque_ : 0});
}

void Stream::retire(std::shared_ptr<Resource> resource) {
  const std::uint64_t submission = last_use(*resource);
  hazards_.retire(resource->handle);
  std::exchange(resource->pool, nullptr)->release(resource->allocation, submission);
  if (!is_done(submission)) retired_.emplace_back(submission, std::move(resource));
}

}  // namespace uvsplat::gpu
