#pragma once

#include <ctime>
#include <set>
#include <string>

namespace uvsplat {

/// The time on a POSIX clock; 0 if it cannot be read.
double clock_seconds(clockid_t clock);

/// The processor time of this process so far, without that of drivers' threads.
double host_cpu_seconds();

/// Threads that this thread starts while it lives are taken for a driver's. They are told by their
/// names, which they either inherit from this thread or set themselves.
class DriverStart {
 public:
  DriverStart();
  DriverStart(const DriverStart&) = delete;
  DriverStart& operator=(const DriverStart&) = delete;
  ~DriverStart();

 private:
  std::set<int> earlier_threads_;
  std::string own_name_;
};

/// Call it before a driver stops, since an ended thread's time cannot be read.
void note_driver_time();

}  // namespace uvsplat
