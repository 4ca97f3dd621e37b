#include "engine/core/run_context.hpp"

#include <algorithm>
#include <utility>

#include "engine/core/error.hpp"
#include "engine/core/work_tally.hpp"

namespace uvsplat {

RunContext::RunContext(Observer& observer, std::stop_token stop)
    : observer_(&observer), stop_(std::move(stop)) {}

RunContext RunContext::without_notices() const {
  RunContext quiet = *this;
  quiet.gives_notices_ = false;
  return quiet;
}

void RunContext::notice(std::string_view message) const {
  if (observer_ && gives_notices_) observer_->notice(message);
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
    : context_(context), stage_(std::move(stage)) {
  enter_stage(this, stage_);
}

StageTimer::~StageTimer() {
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start_;
  double seconds = elapsed.count();
  for (const auto& [other, waited] : leave_stage(this)) {
    context_.stage_finished(other, waited);
    seconds -= waited;
  }
  context_.stage_finished(stage_, std::max(seconds, 0.0));
}

}  // namespace uvsplat
