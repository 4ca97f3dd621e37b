#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "engine/core/run_context.hpp"

namespace uvsplat {

inline bool is_model_suffix(std::string_view suffix) {
  return suffix.find("-model.") != suffix.npos;
}

/// What earlier runs of one name left, and a new run makes untrue. A file counts only by its own
/// Provenance, or by that of its image, and never by its name alone.
class StaleFiles {
 public:
  StaleFiles() = default;
  /// Finds the files that depend on the `replaced` series. Unless the run `makes_models`, those of
  /// an interrupted one stay, for --continue. So does a model that someone has edited.
  StaleFiles(const std::string& prefix, const std::set<std::string>& replaced, bool makes_models);

  /// By whatever path or link they are named.
  void spare(const std::vector<std::filesystem::path>& paths);
  /// And their source lists.
  void spare_models();
  /// Empty unless that is a stale source list.
  std::string fingerprint_of(const std::filesystem::path& list) const;
  /// Says what it has removed. A file that has changed since it was found stays.
  void remove(const RunContext& context);

 private:
  struct Found {
    std::filesystem::path path;
    std::filesystem::file_time_type written;
    std::string fingerprint;
    std::string pixel_sum;
    bool is_model = false;
  };

  std::map<std::filesystem::path, Found> files_;  ///< By resolved path.
};

}  // namespace uvsplat
