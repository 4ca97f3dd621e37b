#include "engine/formats/output_file.hpp"

#include <array>
#include <atomic>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <cstdio>
#include <mutex>
#include <random>
#include <set>
#include <system_error>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "engine/core/error.hpp"
#include "engine/core/system.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view choose_another = "choose another output name";
constexpr std::string_view file_suffix = ".tmp";
constexpr std::string_view directory_suffix = ".dir";

[[noreturn]] void fail(const fs::path& target, std::string_view cause, std::string_view cure) {
  throw ResourceError(fmt::format("cannot write {}: {}; {}", target.string(), cause, cure));
}

[[noreturn]] void fail(const fs::path& target, int error) {
  const bool full = error == ENOSPC || error == EDQUOT || error == EFBIG;
  fail(target, std::generic_category().message(error),
       full ? "free some disk space or write elsewhere" : "choose a place that you can write to");
}

fs::path destination_of(const fs::path& target) {
  if (target.empty()) fail("''", "the name is empty", choose_another);
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(target), error);
  if (error) fail(target, error.value());
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

/// Names that start so are of processes that this one can see.
std::string temporary_prefix() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  const std::string place = host.data() + process_namespace();
  return fmt::format(".uvsplat-{:08x}-",
                     static_cast<std::uint32_t>(std::hash<std::string>()(place)));
}

/// Removes the unfinished files of killed runs, the first time that it meets a folder.
void reclaim_temporaries(const fs::path& folder) {
  static std::mutex mutex;
  static std::set<fs::path> swept;
  const std::scoped_lock lock(mutex);
  if (!swept.insert(folder).second) return;
  const std::string prefix = temporary_prefix();
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    pid_t owner = 0;
    std::error_code ignored;
    // A directory with a file's suffix is an older table, which had stepped aside.
    if (name.starts_with(prefix) &&
        name.ends_with(entry->is_regular_file(ignored) ? file_suffix : directory_suffix)) {
      std::from_chars(&name[prefix.size()], &name.back(), owner);
    }
    if (owner > 0 && kill(owner, 0) != 0 && errno == ESRCH) fs::remove_all(entry->path(), ignored);
  }
}

/// Does not contain the target's name, which may already be as long as a name can be.
fs::path unused_name_beside(const fs::path& destination, std::string_view suffix = file_suffix) {
  static std::atomic<unsigned> serial = std::random_device()();
  return destination.parent_path() /
         fmt::format("{}{}-{:08x}{}", temporary_prefix(), getpid(), serial++, suffix);
}

void check_replaceable(const fs::path& target, const fs::path& destination, OutputKind kind) {
  std::error_code error;
  const fs::file_status status = fs::status(destination, error);
  if (kind == OutputKind::file && (fs::is_directory(status) || !target.has_filename())) {
    fail(target, "it is a directory", choose_another);
  }
  if (fs::is_directory(status)) {
    if (!fs::exists(destination / "table.dat", error) && !fs::is_empty(destination, error)) {
      fail(target, "it is a directory that holds other files", choose_another);
    }
  } else if (fs::exists(status) && !fs::is_regular_file(status)) {
    fail(target, "it is a device or a pipe", "name an ordinary file");
  }
}

}  // namespace

void check_writable(const fs::path& target, OutputKind kind) {
  const fs::path destination = destination_of(target);
  check_replaceable(target, destination, kind);
  reclaim_temporaries(destination.parent_path());
  // Only trying tells: permission bits say nothing of read-only mounts and quotas.
  const fs::path probe = unused_name_beside(destination);
  std::FILE* file = std::fopen(probe.c_str(), "wbx");
  if (file == nullptr) {
    const int error = errno;
    std::error_code ignored;
    if (fs::is_directory(probe.parent_path(), ignored)) fail(target, error);
    fail(target, fmt::format("the folder {} does not exist", probe.parent_path().string()),
         "create it first");
  }
  std::fclose(file);
  std::remove(probe.c_str());
}

OutputFile::OutputFile(const fs::path& target, OutputKind kind)
    : target_(target),
      destination_(destination_of(target)),
      temporary_(unused_name_beside(destination_,
                                    kind == OutputKind::file ? file_suffix : directory_suffix)) {
  check_writable(target, kind);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  fs::remove_all(temporary_, ignored);
}

void OutputFile::commit() {
  std::error_code error;
  if (fs::is_directory(temporary_, error) && fs::exists(destination_, error))
    return commit_directory();
  fs::rename(temporary_, destination_, error);
  if (error) fail(target_, error.value());
}

void OutputFile::commit_directory() {
  check_replaceable(target_, destination_, OutputKind::directory);
  try {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(temporary_))
      sync_to_disk(entry);
  } catch (const std::system_error& error) {
    fail(target_, error.code().value());
  }
  // The destructor then removes the old one.
  if (exchange_names(temporary_, destination_) == 0) return;
  if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP) fail(target_, errno);
  // NFS has no exchange, and nothing with contents can be renamed over, so the old one steps aside.
  std::error_code error;
  std::error_code ignored;
  const fs::path old = unused_name_beside(destination_);
  fs::rename(destination_, old, error);
  if (error) fail(target_, error.value());
  fs::rename(temporary_, destination_, error);
  if (error) {
    fs::rename(old, destination_, ignored);
    fail(target_, error.value());
  }
  fs::remove_all(old, ignored);
}

void sync_to_disk(const fs::path& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int error = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
  if (descriptor >= 0) close(descriptor);
  // Some file systems cannot do it for a folder.
  if (error != 0 && error != EINVAL)
    throw std::system_error(error, std::generic_category(), path.filename());
}

void write_text_file(const fs::path& path, std::string_view text) {
  OutputFile output(path);
  std::FILE* file = std::fopen(output.temporary_path().c_str(), "wbx");
  if (file == nullptr) fail(path, errno);
  int error = 0;
  if (!text.empty() && std::fwrite(text.data(), 1, text.size(), file) != text.size()) error = errno;
  if (std::fclose(file) != 0 && error == 0) error = errno;
  if (error != 0) fail(path, error);
  output.commit();
}

}  // namespace uvsplat
