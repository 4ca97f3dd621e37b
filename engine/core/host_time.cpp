#include "engine/core/host_time.hpp"

#include <map>
#include <mutex>

#include "engine/core/system.hpp"

namespace uvsplat {
namespace {

std::mutex driver_time_lock;
/// The last time that was read, for each thread's id.
std::map<int, double> driver_thread_seconds;
double driver_seconds = 0;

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

DriverStart::DriverStart()
    : earlier_threads_(thread_ids()), own_name_(thread_name(own_thread_id())) {
  if (!own_name_.empty()) name_own_thread("uvsplat-driver");
}

DriverStart::~DriverStart() {
  if (own_name_.empty()) return;
  name_own_thread(own_name_);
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
