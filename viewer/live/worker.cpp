#include "viewer/live/worker.hpp"

namespace uvsplat::live {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t max_remembered_samples = 20'000'000;

}  // namespace

Worker::Worker(const gpu::DeviceOptions& device, std::function<void()> wake,
               std::uint64_t preview_samples)
    : wake_(std::move(wake)),
      workbench_(device, preview_samples, [this](const Snapshot& shown) { publish(shown); }),
      reader_([this] { read_until_closed(); }),
      imager_([this] { work_until_closed(); }) {}

Worker::~Worker() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
    stop_reading_.request_stop();
    if (to_save_.empty()) stop_working_.request_stop();
  }
  changed_.notify_all();
  reader_.join();
  imager_.join();
}

void Worker::send(Errand errand) {
  const std::scoped_lock lock(mutex_);
  errand_ = std::move(errand);
  stop_reading_.request_stop();
  changed_.notify_all();
}

void Worker::cancel_errand() {
  send({});
}

void Worker::open(const ImagingOptions& options) {
  send([=, this](News& news, const RunContext& context, const WorkLog& log) {
    news.opened = read(options, context, log);
  });
}

void Worker::solve(const Request& request, const CalibrationOptions& calibration) {
  send([=, this](News& news, const RunContext& context, const WorkLog& log) {
    {
      const std::scoped_lock files(casacore_);
      news.solved = solve_gains(request, calibration, context);
    }
    if (!news.solved->gains) return;
    ImagingOptions options = reading_options(*request.data, request.options);
    options.data.selection.gains = {.solved = news.solved->gains};
    news.opened = read(options, context, log);
  });
}

void Worker::fit(const Request& request) {
  send([=](News& news, const RunContext& context, const WorkLog& /*log*/) {
    news.fitted = fit_components(request, context);
  });
}

void Worker::submit(const Request& request) {
  const std::scoped_lock lock(mutex_);
  if (request == request_) return;
  request_ = request;
  unseen_ = true;
  news_.imaging_error = nullptr;
  if (under_way_) {
    const bool useless = request.halted || !request.same_dirty_images(*under_way_) ||
                         request.resets_asked != under_way_->resets_asked;
    // A steady drag would otherwise cancel every picture before it was seen.
    const bool spared = first_picture_under_way_ && request.moving;
    if (useless && !spared) stop_working_.request_stop();
  }
  changed_.notify_all();
}

void Worker::save(const SaveRequest& request) {
  const std::scoped_lock lock(mutex_);
  to_save_.push_back(request);
  unseen_ = true;
  changed_.notify_all();
}

News Worker::take_news() {
  const std::scoped_lock lock(mutex_);
  News news = news_;
  news.on_errand = reading_ || errand_;
  news.busy = unseen_ || news.on_errand;
  news_.solved.reset();
  news_.fitted.reset();
  news_.snapshot.reset();
  news_.opened.reset();
  news_.saved.clear();
  news_.error = nullptr;
  return news;
}

void Worker::wait_for_snapshot(double seconds) {
  std::unique_lock lock(mutex_);
  published_.wait_for(lock, std::chrono::duration<double>(seconds),
                      [&] { return news_.snapshot != nullptr; });
}

bool Worker::busy() {
  const std::scoped_lock lock(mutex_);
  return unseen_ || reading_ || errand_ || news_.snapshot || news_.opened || news_.solved ||
         news_.fitted || news_.error || !news_.saved.empty();
}

void Worker::publish(const Snapshot& snapshot) {
  auto copy = std::make_shared<const Snapshot>(snapshot);
  {
    const std::scoped_lock lock(mutex_);
    news_.snapshot.swap(copy);
  }
  published_.notify_all();
  wake_();
}

/// Each report costs a frame, so there are few, and none for a short task.
WorkLog::Progress Worker::progress_reporter() {
  return [this, next = Clock::now() + 500ms](std::string_view task, double fraction) mutable {
    if (Clock::now() < next) return;
    next = Clock::now() + 500ms;
    {
      const std::scoped_lock lock(mutex_);
      news_.task = task;
      news_.fraction = fraction;
    }
    wake_();
  };
}

void Worker::read_until_closed() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || errand_; });
    if (closing_) return;
    const Errand errand = std::exchange(errand_, {});
    const std::stop_token stop = (stop_reading_ = {}).get_token();
    reading_ = true;
    lock.unlock();
    News made;
    try {
      WorkLog log(progress_reporter(), [] { return 0.0; });
      errand(made, RunContext(log, stop), log);
    } catch (...) {
      made = {.error = std::current_exception()};
    }
    lock.lock();
    reading_ = false;
    news_.task.clear();
    if (!stop.stop_requested()) {
      std::tie(news_.opened, news_.solved, news_.fitted) =
          std::tie(made.opened, made.solved, made.fitted);
      if (made.error) news_.error = made.error;
    }
    wake_();
  }
}

Request Worker::read(const ImagingOptions& options, const RunContext& context, const WorkLog& log) {
  DataOptions wanted = options.data;
  wanted.selection.remainders = options.epsilon < min_single_epsilon;
  std::erase_if(fields_read_, [&](const auto& data) {
    return wanted.selection.field.empty() || data->source.inputs != wanted.inputs ||
           (data->source.selection.field == wanted.selection.field &&
            data->source.selection.gains != wanted.selection.gains);
  });
  std::uint64_t remembered = 0;
  for (const auto& data : fields_read_) {
    if (data->source.selection == wanted.selection) return first_request(data, options, context);
    remembered += data->counts.kept;
  }
  if (remembered > max_remembered_samples) fields_read_.clear();
  std::unique_lock files(casacore_);
  const std::shared_ptr<OpenData> data = open_data(options, context);
  files.unlock();
  data->warnings = log.warnings;
  fields_read_.push_back(data);
  {
    const std::scoped_lock lock(mutex_);
    ++news_.effort.reads;
  }
  return first_request(data, options, context);
}

void Worker::work_until_closed() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || unseen_; });
    if (closing_ && to_save_.empty()) return;
    if (work_once(lock)) continue;
    unseen_ = false;
    wake_();
  }
}

/// Returns whether there was anything to do.
bool Worker::work_once(std::unique_lock<std::mutex>& lock) {
  const Request request = request_;
  const Task task = news_.imaging_error ? Task::none : workbench_.next_task(request);
  const bool saving = !to_save_.empty() && (task == Task::none || task > Task::reset);
  if (task == Task::none && !saving) return false;
  const SaveRequest wanted = saving ? to_save_.front() : SaveRequest();
  const std::stop_token stop = (stop_working_ = {}).get_token();
  if (!saving) under_way_ = request;
  first_picture_under_way_ = workbench_.comes_first(task);
  lock.unlock();

  WorkLog log(progress_reporter(), [this] { return workbench_.device_seconds(); });
  std::optional<Saved> saved;
  std::exception_ptr error;
  try {
    if (saving) {
      std::unique_lock files(casacore_, std::defer_lock);
      if (request.options.update_model) files.lock();
      saved = workbench_.save(wanted, request, log, stop);
    } else {
      workbench_.run(task, request, log, stop);
    }
  } catch (...) {
    error = std::current_exception();
  }

  lock.lock();
  under_way_.reset();
  news_.task.clear();
  news_.effort.plans += log.plans;
  if (saving) {
    to_save_.pop_front();
    if (saved) news_.saved.push_back(*saved);
    if (error) news_.error = error;
    wake_();
  } else if (!error) {
    news_.effort.previews += task == Task::preview ? 1 : 0;
  } else if (stop.stop_requested()) {
    ++news_.effort.cancelled;
  } else if (request == request_) {
    news_.imaging_error = error;
  }
  return true;
}

}  // namespace uvsplat::live
