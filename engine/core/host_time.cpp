#include "engine/core/host_time.hpp"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>

#include <pthread.h>
#include <unistd.h>

namespace uvsplat {
namespace {

std::mutex driver_time_lock;
/// The last time that was read, for each thread's id.
std::map<int, double> driver_thread_seconds;
double driver_seconds = 0;

std::set<int> thread_ids() {
  std::set<int> ids;
  std::error_code error;
  for (std::filesystem::directory_iterator task("/proc/self/task", error), end;
       !error && task != end; task.increment(error)) {
    ids.insert(static_cast<int>(std::strtol(task->path().filename().c_str(), nullptr, 10)));
  }
  return ids;
}

std::string thread_name(int id) {
  std::string name;
  std::getline(std::ifstream("/proc/self/task/" + std::to_string(id) + "/comm"), name);
  return name;
}

/// What pthread_getcpuclockid gives on Linux, for a thread whose handle is not known.
clockid_t thread_clock(int id) {
  return static_cast<clockid_t>(~static_cast<unsigned>(id) << 3 | 6);
}

double read_driver_seconds() {
  const std::scoped_lock lock(driver_time_lock);
  for (auto thread = driver_thread_seconds.begin(); thread != driver_thread_seconds.end();) {
    const double now = clock_seconds(thread_clock(thread->first));
    if (now < thread->second) {
      thread = driver_thread_seconds.erase(thread);
    } else {
      driver_seconds += now - thread->second;
      (thread++)->second = now;
    }
  }
  return driver_seconds;
}

}  // namespace

double clock_seconds(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return 0;
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

double host_cpu_seconds() {
  // First, since reading a running thread's clock brings the process's up to date.
  const double drivers = read_driver_seconds();
  return clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - drivers;
}

DriverStart::DriverStart() : earlier_threads_(thread_ids()), own_name_(thread_name(gettid())) {
  if (!own_name_.empty()) pthread_setname_np(pthread_self(), "uvsplat-driver");
}

DriverStart::~DriverStart() {
  if (own_name_.empty()) return;
  pthread_setname_np(pthread_self(), own_name_.c_str());
  const std::scoped_lock lock(driver_time_lock);
  for (const int id : thread_ids()) {
    if (!earlier_threads_.contains(id) && thread_name(id) != own_name_)
      driver_thread_seconds.try_emplace(id, 0);
  }
}

void note_driver_time() {
  read_driver_seconds();
}

}  // namespace uvsplat
