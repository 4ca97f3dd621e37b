#include "cli/console.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include <fmt/core.h>
#include <unistd.h>

#include "engine/core/control_codes.hpp"
#include "engine/core/error.hpp"

namespace uvsplat::cli {

Console::Console(std::stop_token stop)
    : context_(*this, std::move(stop)), terminal_(isatty(STDERR_FILENO) != 0) {}

void Console::clear_bar() {
  if (std::exchange(bar_shown_, false)) std::fputs("\r\x1b[K", stderr);
}

void Console::print_line(std::string_view prefix, std::string_view message) {
  clear_bar();
  std::fputs(fmt::format("{}{}\n", prefix, without_control_codes(message)).c_str(), stderr);
}

void Console::error(std::string_view message) {
  print_line("uvsplat: error: " + rank_prefix_, message);
}

void Console::result(std::string_view text) {
  clear_bar();
  const std::string safe = without_control_codes(text);
  if (std::fwrite(safe.data(), 1, safe.size(), stdout) == safe.size() && std::fflush(stdout) == 0)
    return;
  // A reader such as `head` has seen enough, and the files are still wanted.
  if (errno == EPIPE) return;
  throw ResourceError("standard output cannot be written; send it to a disk with free space");
}

void Console::notice(std::string_view message) {
  if (!quiet_ && rank_prefix_.empty()) print_line("", message);
}

void Console::warning(std::string_view message) {
  if (rank_prefix_.empty() || apart_) print_line("Warning: " + rank_prefix_, message);
}

void Console::progress(std::string_view task, double fraction) {
  using namespace std::chrono_literals;
  if (!terminal_ || quiet_ || !rank_prefix_.empty()) return;
  if (fraction >= 1) {
    clear_bar();
    return;
  }
  if (bar_shown_ && Clock::now() - last_bar_ < 80ms) return;
  constexpr std::size_t width = 30;
  const std::string done(static_cast<std::size_t>(std::max(fraction, 0.0) * width), '#');
  std::fputs(
      fmt::format("\r{:<11}[{:.<{}}] {:3.0f} %\x1b[K", task, done, width, 100 * fraction).c_str(),
      stderr);
  bar_shown_ = true;
  last_bar_ = Clock::now();
}

std::string summary_line(std::string_view label, std::string_view text) {
  return fmt::format("{:<13}{}\n", label, text);
}

}  // namespace uvsplat::cli
