#pragma once

#include <string>
#include <utility>

#include <fmt/core.h>

#include "jobs/report/stage_log.hpp"

namespace uvsplat::cli {

/// Shows notices on standard error, with a progress bar if that is a terminal.
class Console final : public StageLog {
 public:
  explicit Console(std::stop_token stop);

  const RunContext& context() const { return context_; }
  /// Leaves only warnings and errors.
  void set_quiet(bool quiet) { quiet_ = quiet; }
  /// For a rank that is not the leader. The prefix goes before its errors and its own warnings.
  void speak_only_of_trouble(std::string prefix) { rank_prefix_ = std::move(prefix); }
  void error(std::string_view message);
  /// Writes to standard output.
  void result(std::string_view text);

  void notice(std::string_view message) override;
  void warning(std::string_view message) override;
  void progress(std::string_view task, double fraction) override;
  void rank_works_apart() override { apart_ = true; }

 private:
  void print_line(std::string_view prefix, std::string_view message);
  void clear_bar();

  RunContext context_;
  bool terminal_;
  bool quiet_ = false;
  std::string rank_prefix_;
  bool apart_ = false;
  bool bar_shown_ = false;
  Clock::time_point last_bar_;
};

/// A line of a two-column summary.
std::string summary_line(std::string_view label, std::string_view text);

template <class... Values>
  requires(sizeof...(Values) > 0)
std::string summary_line(std::string_view label, fmt::format_string<Values...> format,
                         Values&&... values) {
  return summary_line(label, fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace uvsplat::cli
