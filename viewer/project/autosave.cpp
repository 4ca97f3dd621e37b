#include "viewer/project/autosave.hpp"

#include <fmt/core.h>

#include "viewer/project/project_file.hpp"

namespace uvsplat::viewer {
namespace {

using namespace std::chrono_literals;

constexpr int max_copies = 100;

std::filesystem::path copy_name(const std::string& prefix, int number) {
  return fmt::format("{}-autosave{}{}", prefix, number == 1 ? "" : std::to_string(number),
                     project_extension);
}

}  // namespace

std::filesystem::path Autosave::left_behind(const std::string& prefix) {
  std::filesystem::path latest;
  std::error_code ignored;
  for (int number = 1; number <= max_copies; ++number) {
    const std::filesystem::path path = copy_name(prefix, number);
    if (std::filesystem::exists(path, ignored) &&
        (latest.empty() || last_write_time(path, ignored) > last_write_time(latest, ignored)))
      latest = path;
  }
  return latest;
}

bool Autosave::is_ready() const {
  return Clock::now() >= next_ &&
         (!writing_.valid() || writing_.wait_for(0s) == std::future_status::ready);
}

void Autosave::keep(const std::string& prefix, Project project) {
  std::error_code ignored;
  for (int number = 1; path_.empty(); ++number) {
    if (!std::filesystem::exists(copy_name(prefix, number), ignored))
      path_ = copy_name(prefix, number);
  }
  next_ = Clock::now() + 2s;
  std::future<void> earlier = std::exchange(
      writing_, std::async(std::launch::async, write_project, path_, std::move(project)));
  if (earlier.valid()) earlier.get();
}

void Autosave::adopt(const std::filesystem::path& path) {
  std::error_code ignored;
  if (!std::filesystem::equivalent(path, path_, ignored)) remove();
  path_ = path;
}

void Autosave::remove() {
  writing_ = {};
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove(std::exchange(path_, {}), ignored);
}

bool is_autosave(const std::filesystem::path& path) {
  const std::string stem = path.stem().string();
  return stem.substr(0, stem.find_last_not_of("0123456789") + 1).ends_with("-autosave");
}

}  // namespace uvsplat::viewer
