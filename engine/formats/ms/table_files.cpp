#include "engine/formats/ms/table_files.hpp"

#include <cerrno>
#include <string>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "engine/core/system.hpp"
#include "engine/formats/output_file.hpp"

// For a moment, every table.dat is a link that leads through the one link `current` of a switch,
// which the first table holds, and back to a file in its own table:
//
//   TABLE/table.dat -> SWITCH/current/N
//   SWITCH/current  -> before, and then after
//   SWITCH/before/N -> TABLE/.uvsplat-before

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

constexpr const char* switch_name = ".uvsplat-switch";
constexpr const char* before_name = ".uvsplat-before";
constexpr const char* after_name = ".uvsplat-after";
constexpr const char* incoming_name = ".uvsplat-incoming";

void copy_attributes(const fs::path& from, const fs::path& to) {
  struct stat status{};
  if (stat(from.c_str(), &status) != 0) return;
  // Only root may give a file away, and some file systems have no owners or permissions.
  if (chown(to.c_str(), status.st_uid, status.st_gid) != 0)
    std::ignore = chown(to.c_str(), static_cast<uid_t>(-1), status.st_gid);
  chmod(to.c_str(), status.st_mode & ALLPERMS);
}

void move_file(const fs::path& source, const fs::path& target, const fs::path& model) {
  copy_attributes(model, source);
  sync_to_disk(source);
  std::error_code error;
  fs::rename(source, target, error);
  if (error == std::errc::cross_device_link) {
    const fs::path incoming = target.parent_path() / incoming_name;
    copy_whole_file(source, incoming);
    return move_file(incoming, target, model);
  }
  if (error) throw std::system_error(error, target.filename());
  sync_to_disk(target.parent_path());
}

void link(const fs::path& name, const fs::path& target) {
  fs::create_symlink(target.lexically_relative(name.parent_path()), name);
}

void replace_by_link(const fs::path& name, const fs::path& target) {
  const fs::path incoming = name.parent_path() / incoming_name;
  link(incoming, target);
  fs::rename(incoming, name);
  sync_to_disk(name.parent_path());
}

/// Makes table.dat a plain file again, with the content that it shows.
void settle_description(const fs::path& table) {
  const fs::path description = table / "table.dat";
  if (fs::is_symlink(description) &&
      fs::read_symlink(description).parent_path().parent_path().filename() == switch_name) {
    fs::rename(fs::canonical(description), description);
    sync_to_disk(table);
  }
  for (const char* name : {before_name, after_name, incoming_name}) {
    if (fs::exists(fs::symlink_status(table / name))) fs::remove(table / name);
  }
}

void throw_switch(const fs::path& hub, std::span<const NewDescription> descriptions) {
  for (const char* side : {"before", "after"}) fs::create_directory(hub / side);
  for (std::size_t i = 0; i < descriptions.size(); ++i) {
    const auto& [table, file] = descriptions[i];
    link(hub / "before" / std::to_string(i), table / before_name);
    link(hub / "after" / std::to_string(i), table / after_name);
    copy_whole_file(table / "table.dat", table / incoming_name);
    move_file(table / incoming_name, table / before_name, table / "table.dat");
    move_file(file, table / after_name, table / "table.dat");
  }
  sync_to_disk(hub);
  sync_to_disk(hub / "before");
  sync_to_disk(hub / "after");
  for (std::size_t i = 0; i < descriptions.size(); ++i)
    replace_by_link(descriptions[i].table / "table.dat", hub / "current" / std::to_string(i));
  replace_by_link(hub / "current", hub / "after");
}

}  // namespace

bool means_no_links(std::error_code error) {
  return error == std::errc::operation_not_permitted || error == std::errc::not_supported ||
         error == std::errc::function_not_supported;
}

void copy_whole_file(const fs::path& source, const fs::path& target) {
  const int from = open(source.c_str(), O_RDONLY | O_CLOEXEC);
  const int to =
      from < 0 ? -1 : open(target.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  int error = to < 0 || copy_contents(from, to) < 0 ? errno : 0;
  if (from >= 0) close(from);
  if (to >= 0 && close(to) != 0 && error == 0) error = errno;
  if (error != 0) throw std::system_error(error, std::generic_category(), source.filename());
}

void replace_file(const fs::path& source, const fs::path& target) {
  move_file(source, target, target);
}

fs::path next_description(const fs::path& table) {
  return table / after_name;
}

void replace_descriptions(std::span<const NewDescription> descriptions) {
  const fs::path& first = descriptions.front().table;
  const fs::path hub = first / switch_name;
  std::error_code error;
  if (descriptions.size() > 1) {
    fs::create_directory(hub);
    fs::create_directory_symlink("before", hub / "current", error);
  }
  if (descriptions.size() == 1 || means_no_links(error)) {
    for (const auto& [table, file] : descriptions) replace_file(file, table / "table.dat");
    return settle_files(first);
  }
  try {
    if (error) throw std::system_error(error, switch_name);
    throw_switch(hub, descriptions);
  } catch (const std::system_error&) {
    settle_files(first);
    throw;
  }
  settle_files(first);
}

void settle_files(const fs::path& table) {
  settle_description(table);
  const fs::path hub = table / switch_name;
  if (!fs::exists(hub)) return;
  if (fs::exists(hub / "before")) {
    for (const fs::directory_entry& entry : fs::directory_iterator(hub / "before")) {
      const fs::path member = (hub / "before" / fs::read_symlink(entry)).parent_path();
      if (fs::exists(member)) settle_description(member);
    }
  }
  fs::remove_all(hub);
}

}  // namespace uvsplat
