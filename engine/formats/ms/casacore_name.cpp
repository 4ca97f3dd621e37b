#include "engine/formats/ms/casacore_name.hpp"

#include <cerrno>
#include <cstdlib>
#include <map>
#include <mutex>
#include <system_error>
#include <utility>

#include <casacore/casa/Exceptions/Error.h>
#include <casacore/casa/OS/Path.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "engine/core/system.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/ms/casacore_settings.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void reject_name(const fs::path& path) {
  reject_input(path, fmt::format("casacore would take the $ in its name for a variable, and no "
                                 "alias can be made ({}); rename it, or unset the variable",
                                 std::generic_category().message(errno)));
}

/// Another name for the folder, with no variable in it.
fs::path descriptor_path(const fs::path& folder) {
  static std::mutex mutex;
  static std::map<std::pair<dev_t, ino_t>, int> descriptors;
  const std::scoped_lock lock(mutex);
  struct stat status{};
  if (stat(folder.c_str(), &status) != 0) reject_name(folder);
  int& descriptor = descriptors.try_emplace({status.st_dev, status.st_ino}, -1).first->second;
  if (descriptor < 0) descriptor = hold_folder(folder);
  if (descriptor < 0) reject_name(folder);
  return held_folder_path(descriptor);
}

/// casacore reads a link at the end of a name itself, and expands what it finds. A table whose own
/// name has a variable therefore needs a link whose text is harmless and ends in no further link.
class TableLinks {
 public:
  TableLinks() = default;
  TableLinks(const TableLinks&) = delete;
  TableLinks& operator=(const TableLinks&) = delete;
  ~TableLinks() {
    std::error_code ignored;
    if (!folder_.empty()) fs::remove_all(folder_, ignored);
  }

  fs::path link_to(const fs::path& table) {
    const fs::path target = descriptor_path(table);
    const std::scoped_lock lock(mutex_);
    std::error_code error;
    if (folder_.empty()) {
      std::string name = fs::temp_directory_path(error) / "uvsplat-XXXXXX";
      if (mkdtemp(name.data()) == nullptr) reject_name(table);
      folder_ = name;
    }
    const fs::path link = descriptor_path(folder_) / target.filename();
    fs::create_symlink(target / ".", link, error);
    if (error && error != std::errc::file_exists) reject_name(table);
    return link;
  }

 private:
  std::mutex mutex_;
  fs::path folder_;
};

}  // namespace

bool is_expanded_by_casacore(const fs::path& path) {
  try {
    return casacore::Path(path.string()).expandedName().c_str() != path.string();
  } catch (const casacore::AipsError&) {
    return true;  // A variable names itself.
  }
}

std::string casacore_name(const fs::path& path) {
  read_casacore_settings();
  // An absolute name has no leading ~, and takes in the working directory and the links' targets.
  std::error_code error;
  fs::path name = fs::weakly_canonical(fs::absolute(path), error);
  if (error) name = fs::absolute(path);
  if (!is_expanded_by_casacore(name)) return name;
  // The highest folder that will do, so that all the tables under it share one descriptor.
  fs::path folder;
  for (const fs::path& component : name.parent_path()) {
    folder /= component;
    const fs::path rest = name.lexically_relative(folder);
    if (!is_expanded_by_casacore("/" / rest)) return descriptor_path(folder) / rest;
  }
  static TableLinks links;
  return links.link_to(name);
}

}  // namespace uvsplat
