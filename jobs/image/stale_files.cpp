#include "jobs/image/stale_files.hpp"

#include <fstream>
#include <sstream>

#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/formats/fits/provenance.hpp"
#include "jobs/image/output_checks.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

/// What follows the prefix in the names of the ordinary files that start with it. Links are the
/// user's own work.
std::vector<std::string> suffixes_of(const fs::path& start) {
  const std::string name = start.filename();
  std::vector<std::string> suffixes;
  std::error_code error;
  for (fs::directory_iterator entry(start.has_parent_path() ? start.parent_path() : ".", error);
       !error && entry != fs::directory_iterator(); entry.increment(error)) {
    const std::string own = entry->path().filename();
    std::error_code ignored;
    if (own.starts_with(name) && fs::is_regular_file(entry->symlink_status(ignored)))
      suffixes.push_back(own.substr(name.size() - 1));
  }
  return suffixes;
}

bool depends_on_any(const Provenance& provenance, const std::set<std::string>& series) {
  std::istringstream words(provenance.series);
  for (std::string word; words >> word;) {
    if (series.contains(word)) return true;
  }
  return false;
}

/// That of the source list for the same interval.
std::string list_suffix(const std::string& suffix, const Provenance& provenance) {
  const bool has_interval = provenance.series.starts_with("NAME-t#");
  return (has_interval ? suffix.substr(0, suffix.find('-', 1)) : "") + "-sources.txt";
}

std::string contents_of(const fs::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

}  // namespace

StaleFiles::StaleFiles(const std::string& prefix, const std::set<std::string>& replaced,
                       bool makes_models) {
  const auto add = [&](const std::string& suffix, const std::string& fingerprint,
                       const std::string& pixel_sum) {
    std::error_code ignored;
    const fs::path path = prefix + suffix;
    files_[resolved(path)] = {path, fs::last_write_time(path, ignored), fingerprint, pixel_sum,
                              is_model_suffix(suffix) || !fingerprint.empty()};
  };
  const std::vector<std::string> suffixes = suffixes_of(prefix + "-");
  std::set<std::pair<std::string, std::string>> lists;
  for (const std::string& suffix : suffixes) {
    if (!suffix.ends_with(".fits") && !suffix.ends_with(".png")) continue;
    const std::optional<Provenance> own = read_provenance(prefix + suffix);
    if (!own || own->suffix != suffix || !depends_on_any(*own, replaced)) continue;
    if (own->unfinished && !makes_models && is_model_suffix(suffix)) continue;
    add(suffix, "", own->pixel_sum);
    if (!own->source_list.empty()) lists.emplace(list_suffix(suffix, *own), own->source_list);
  }
  for (const std::string& suffix : suffixes) {
    if (lists.empty() || !suffix.ends_with("-sources.txt")) continue;
    const std::string found = fingerprint(contents_of(prefix + suffix));
    if (lists.contains({suffix, found})) add(suffix, found, "");
  }
}

void StaleFiles::spare(const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) {
    if (!files_.empty()) files_.erase(resolved(path));
  }
}

void StaleFiles::spare_models() {
  std::erase_if(files_, [](const auto& entry) { return entry.second.is_model; });
}

std::string StaleFiles::fingerprint_of(const fs::path& list) const {
  const auto found = files_.find(resolved(list));
  return found == files_.end() ? "" : found->second.fingerprint;
}

void StaleFiles::remove(const RunContext& context) {
  constexpr std::size_t max_named = 8;
  std::vector<std::string> removed;
  for (const auto& [place, file] : std::exchange(files_, {})) {
    std::error_code error;
    if (fs::last_write_time(file.path, error) != file.written || error) continue;
    if (!file.pixel_sum.empty() && pixel_sum(file.path) != file.pixel_sum) continue;
    if (fs::remove(file.path, error)) removed.push_back(file.path.string());
    if (!error) continue;
    context.warning(fmt::format("{} belongs to a replaced image, but cannot be removed ({})",
                                file.path.string(), error.message()));
  }
  if (removed.empty()) return;
  const std::size_t count = removed.size();
  removed.resize(std::min(count, max_named));
  context.notice(fmt::format("Removed {} of the replaced image: {}{}", counted(count, "file"),
                             fmt::join(removed, ", "), count > max_named ? " and others" : ""));
}

}  // namespace uvsplat
