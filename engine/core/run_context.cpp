#include "engine/core/run_context.hpp"

#include <utility>

#include "engine/core/error.hpp"

namespace uvsplat {

RunContext::RunContext(Observer& observer, std::stop_token stop)
    : observer_(&observer), stop_(std::move(stop)) {}

void RunContext::notice(std::string_view message) const {
  if (observer_) observer_->notice(message);
}

void RunContext::warning(std::string_view message) const {
  if (observer_) observer_->warning(message);
}

void RunContext::progress(std::string_view task, double fraction) const {
  check_stop();
  if (observer_) observer_->progress(task, fraction);
}

void RunContext::stage_finished(std::string_view stage, double seconds) const {
  if (observer_) observer_->stage_finished(stage, seconds);
}

void RunContext::rank_works_apart() const {
  if (observer_ != nullptr) observer_->rank_works_apart();
}

void RunContext::check_stop() const {
  if (stop_.stop_requested()) throw Interrupted();
}

StageTimer::StageTimer(const RunContext& context, std::string stage)
    : context_(context), stage_(std::move(stage)) {}

StageTimer::~StageTimer() {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  context_.stage_finished(stage_, elapsed.count());
}

}  // namespace uvsplat
