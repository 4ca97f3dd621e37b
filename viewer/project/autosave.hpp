#pragma once

#include <future>

#include "viewer/project/work.hpp"
#include "viewer/window.hpp"

namespace uvsplat::viewer {

/// Keeps a copy of unsaved work on disk, in case the program dies. It never replaces the copy of
/// another run.
class Autosave {
 public:
  /// The latest copy that another run has left with this prefix; empty if there is none.
  static std::filesystem::path left_behind(const std::string& prefix);

  /// Whether the last copy is finished, and old enough for another.
  bool is_ready() const;
  /// Starts to write. Throws if the copy before it failed.
  void keep(const std::string& prefix, Project project);
  /// Goes on in a copy that was recovered.
  void adopt(const std::filesystem::path& path);
  void remove();

 private:
  std::filesystem::path path_;
  std::future<void> writing_;
  Clock::time_point next_;
};

bool is_autosave(const std::filesystem::path& path);

}  // namespace uvsplat::viewer
