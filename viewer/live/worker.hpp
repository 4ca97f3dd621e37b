#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "viewer/live/solving.hpp"
#include "viewer/live/workbench.hpp"

namespace uvsplat::live {

/// Counts since the start.
struct Effort {
  int reads = 0;
  int plans = 0;
  int previews = 0;
  int cancelled = 0;
};

/// What has happened since the last look.
struct News {
  std::shared_ptr<const Snapshot> snapshot;  ///< The latest; null if there is no new one.
  std::optional<Request> opened;             ///< How to start on newly read data.
  std::optional<Solved> solved;  ///< It comes with the data that are divided by its gains.
  std::optional<ModelFit> fitted;
  std::vector<Saved> saved;
  std::exception_ptr error;  ///< Of reading or saving.
  std::exception_ptr
      imaging_error;  ///< Why the latest request cannot be met; set while that lasts.

  bool busy = false;       ///< Whether anything that was asked for is still to come.
  bool on_errand = false;  ///< Whether that is a reading, a solution or a fit.
  std::string task;        ///< Such as "gridding"; set only once a task has taken a while.
  double fraction = 0;
  Effort effort;
};

/// Images in the background for an interface of any kind. Only wait_for_snapshot() waits for it.
class Worker {
 public:
  /// `wake` is called, from any thread, when there is news. For `preview_samples` see Workbench.
  Worker(const gpu::DeviceOptions& device, std::function<void()> wake,
         std::uint64_t preview_samples = 0);
  /// Cancels what is under way, except that files already asked for are written if they can be.
  ~Worker();

  /// Reads data beside the imaging, which goes on until a request names the new data.
  void open(const ImagingOptions& options);
  /// These two run beside the imaging too. Each of the three cancels any other.
  void solve(const Request& request, const CalibrationOptions& calibration);
  void fit(const Request& request);
  void cancel_errand();
  /// Replaces the last request, and cancels the work on it if that is now of no use.
  void submit(const Request& request);
  /// Writes files once the images of the latest request are made.
  void save(const SaveRequest& request);
  News take_news();
  /// Waits, for at most that long, until the news holds a snapshot.
  void wait_for_snapshot(double seconds);
  /// Whether there is news, or work that will bring some.
  bool busy();

 private:
  using Clock = std::chrono::steady_clock;

  /// It fills in its own part of the news.
  using Errand = std::function<void(News&, const RunContext&, const WorkLog&)>;

  void send(Errand errand);
  void read_until_closed();
  Request read(const ImagingOptions& options, const RunContext& context, const WorkLog& log);
  void work_until_closed();
  bool work_once(std::unique_lock<std::mutex>& lock);
  WorkLog::Progress progress_reporter();
  void publish(const Snapshot& snapshot);

  std::function<void()> wake_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable published_;
  bool closing_ = false;
  News news_;

  Errand errand_;
  bool reading_ = false;
  std::stop_source stop_reading_;
  /// Other fields of the present inputs, so that going back to one reads nothing.
  std::deque<std::shared_ptr<const OpenData>> fields_read_;

  Request request_;
  std::deque<SaveRequest> to_save_;
  bool unseen_ = false;  ///< Whether the worker has yet to find that it has nothing to do.
  std::optional<Request> under_way_;
  bool first_picture_under_way_ = false;
  std::stop_source stop_working_;

  Workbench workbench_;
  std::mutex casacore_;  ///< Only one thread at a time may call it.
  std::thread reader_;
  std::thread imager_;
};

}  // namespace uvsplat::live
