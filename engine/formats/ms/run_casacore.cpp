#include "engine/formats/ms/run_casacore.hpp"

#include <atomic>
#include <cstdlib>
#include <exception>
#include <future>
#include <mutex>
#include <thread>
#include <utility>

#include <casacore/casa/Exceptions/Error.h>
#include <unistd.h>

#include "engine/formats/ms/casacore_settings.hpp"

namespace uvsplat {
namespace {

/// The action has a thread of its own. If that is terminated, it reports and then sleeps for ever.
thread_local std::promise<void>* outcome = nullptr;
std::atomic<std::terminate_handler> earlier_handler = nullptr;

[[noreturn]] void report_and_sleep() {
  if (outcome == nullptr) {
    if (const std::terminate_handler handler = earlier_handler) handler();
    std::abort();
  }
  const std::exception_ptr cause = std::current_exception();
  outcome->set_exception(cause ? cause
                               : std::make_exception_ptr(casacore::AipsError("a write failed")));
  while (true) pause();
}

}  // namespace

void run_casacore(const std::function<void()>& action) {
  read_casacore_settings();
  static std::once_flag installed;
  std::call_once(installed, [] { earlier_handler = std::set_terminate(report_and_sleep); });
  std::promise<void> promise;
  std::future<void> result = promise.get_future();
  std::exception_ptr thrown;
  std::thread thread([&, own = std::move(promise)]() mutable {
    outcome = &own;
    try {
      action();
    } catch (...) {
      thrown = std::current_exception();
    }
    own.set_value();
  });
  try {
    result.get();
  } catch (...) {
    thread.detach();
    throw;
  }
  thread.join();
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace uvsplat
