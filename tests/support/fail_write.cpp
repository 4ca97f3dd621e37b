// Preloaded, it stands in front of the calls that change anything under the folder FAIL_UNDER.
// FAIL_HOW is one of:
//
//   stop  The process stops before each call, and halfway through each write. What is on the disk
//         then is what a kill would leave.
//   once  Call number FAIL_AT, from 1, fails with EIO.
//   full  That call is cut short, and from then on whatever needs space fails with ENOSPC.
//
// It prints "spoiled" when it comes to that call.

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

namespace {

std::string_view setting(const char* name) {
  const char* text = std::getenv(name);
  return text == nullptr ? "" : text;
}

bool is_watched(const char* path) {
  return std::filesystem::absolute(path).string().starts_with(setting("FAIL_UNDER"));
}

bool is_watched(int descriptor) {
  std::array<char, 4096> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  if (readlink(link.c_str(), path.data(), path.size() - 1) < 0 || path[0] != '/') return false;
  // A kill leaves the same whatever a private copy holds.
  const bool is_private =
      std::string_view(path.data()).find("/.uvsplat-staging/") != std::string_view::npos;
  return is_watched(path.data()) && !(is_private && setting("FAIL_HOW") == "stop");
}

std::atomic<long> calls = 0;

/// The calls since the one to spoil.
long count_call() {
  const long since = ++calls - std::strtol(std::string(setting("FAIL_AT")).c_str(), nullptr, 10);
  if (since == 0) std::puts("spoiled");
  return since;
}

bool fails(long since, bool needs_space) {
  const std::string_view how = setting("FAIL_HOW");
  if (how == "stop") return std::raise(SIGSTOP) != 0;
  errno = how == "full" ? ENOSPC : EIO;
  return since == 0 || (how == "full" && since > 0 && needs_space);
}

template <class Result, class... Arguments>
Result call_real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

template <class Result = int, class... Arguments>
Result pass_on(const char* name, bool watched, bool needs_space, Arguments... arguments) {
  return watched && fails(count_call(), needs_space) ? -1 : call_real<Result>(name, arguments...);
}

/// put(done, count) writes `count` bytes that follow the first `done`.
template <class Put>
ssize_t write_in_halves(int descriptor, std::size_t size, Put put) {
  if (!is_watched(descriptor)) return put(0, size);
  const long since = count_call();
  const std::size_t half = size / 2;
  if (since == 0 && setting("FAIL_HOW") == "full" && half > 0) return put(0, half);
  if (fails(since, true)) return -1;
  if (setting("FAIL_HOW") != "stop") return put(0, size);
  const ssize_t first = put(0, half);
  std::raise(SIGSTOP);
  return first + put(half, size - half);
}

int open_file(const char* path, int flags, std::va_list rest) {
  const bool changes = (flags & (O_CREAT | O_TRUNC)) != 0;
  const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
  const bool is_new = changes && access(path, F_OK) != 0;
  return pass_on("open", (is_new || (flags & O_TRUNC) != 0) && is_watched(path), true, path, flags,
                 mode);
}

}  // namespace

// Names of their own keep them apart from the C library's declarations and inline wrappers.
#pragma GCC visibility push(default)
int on_open(const char* path, int flags, ...) asm("open");
int on_open64(const char* path, int flags, ...) asm("open64") __attribute__((alias("open")));
ssize_t on_write(int file, const char* bytes, std::size_t size) asm("write");
ssize_t on_pwrite(int file, const char* bytes, std::size_t size, off_t offset) asm("pwrite");
ssize_t on_pwrite64(int file, const char* bytes, std::size_t size, off_t offset) asm("pwrite64")
    __attribute__((alias("pwrite")));
ssize_t on_writev(int file, const void* parts, int count) asm("writev");
ssize_t on_sendfile(int file, int source, off_t* offset, std::size_t size) asm("sendfile");
int on_fsync(int file) asm("fsync");
int on_mkdir(const char* path, mode_t mode) asm("mkdir");
int on_symlink(const char* target, const char* path) asm("symlink");
int on_rename(const char* from, const char* to) asm("rename");
int on_renameat2(int from_folder, const char* from, int to_folder, const char* to,
                 unsigned flags) asm("renameat2");
int on_remove(const char* path) asm("remove");
#pragma GCC visibility pop

int on_open(const char* path, int flags, ...) {
  std::va_list rest;
  va_start(rest, flags);
  const int file = open_file(path, flags, rest);
  va_end(rest);
  return file;
}

ssize_t on_write(int file, const char* bytes, std::size_t size) {
  return write_in_halves(file, size, [&](std::size_t done, std::size_t count) {
    return call_real<ssize_t>("write", file, bytes + done, count);
  });
}

ssize_t on_pwrite(int file, const char* bytes, std::size_t size, off_t offset) {
  return write_in_halves(file, size, [&](std::size_t done, std::size_t count) {
    return call_real<ssize_t>("pwrite", file, bytes + done, count, offset + done);
  });
}

ssize_t on_writev(int file, const void* parts, int count) {
  return pass_on<ssize_t>("writev", is_watched(file), true, file, parts, count);
}

ssize_t on_sendfile(int file, int source, off_t* offset, std::size_t size) {
  const bool at_start = lseek(source, 0, SEEK_CUR) == 0;  // The next call only finds the end.
  return pass_on<ssize_t>("sendfile", at_start && is_watched(file), true, file, source, offset,
                          size);
}

/// No test cuts the power, so none need wait for the disk.
int on_fsync(int file) {
  return is_watched(file) && fails(count_call(), false) ? -1 : 0;
}

int on_mkdir(const char* path, mode_t mode) {
  return pass_on("mkdir", is_watched(path), true, path, mode);
}

/// Of a run of links to a table's files, only the first counts.
int on_symlink(const char* target, const char* path) {
  static long latest = -1;
  const bool repeats =
      latest == calls && std::string_view(target).find("/table.f") != std::string_view::npos;
  const int result = pass_on("symlink", !repeats && is_watched(path), true, target, path);
  latest = calls;
  return result;
}

int on_rename(const char* from, const char* to) {
  return pass_on("rename", is_watched(to), false, from, to);
}

int on_renameat2(int from_folder, const char* from, int to_folder, const char* to, unsigned flags) {
  return pass_on("renameat2", is_watched(to), false, from_folder, from, to_folder, to, flags);
}

int on_remove(const char* path) {
  return pass_on("remove", is_watched(path), false, path);
}
