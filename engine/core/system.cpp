#include "engine/core/system.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <thread>

#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/core/text.hpp"

namespace uvsplat {

int usable_cores() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name"))
      return std::string(trimmed(std::string_view(line).substr(line.find(':') + 1)));
  }
  return {};
}

std::uint64_t cgroup_memory_bytes(const std::filesystem::path& root) {
  std::uint64_t min_bytes = std::numeric_limits<std::uint64_t>::max();
  std::ifstream groups(root / "proc/self/cgroup");
  // Each line is number:controllers:path, and version 2 names no controller.
  for (std::string line; std::getline(groups, line);) {
    const std::size_t first = line.find(':');
    const std::size_t second = line.find(':', first + 1);
    if (second == line.npos) continue;
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && controllers.find("memory") == line.npos) continue;
    std::filesystem::path folder = root / "sys/fs/cgroup" / controllers;
    for (const auto& name : "." / std::filesystem::path(line.substr(second + 1)).relative_path()) {
      folder /= name;
      for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
        if (std::uint64_t bytes = 0; std::ifstream(folder / file) >> bytes)
          min_bytes = std::min(min_bytes, bytes);
      }
    }
  }
  return min_bytes;
}

std::uint64_t host_memory_bytes() {
  static const std::uint64_t bytes =
      std::min(static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE),
               cgroup_memory_bytes("/"));
  return bytes;
}

void advise_huge_pages(void* memory, std::size_t bytes) {
  madvise(memory, bytes, MADV_HUGEPAGE);
}

void trim_heap() {
  malloc_trim(0);
}

void return_freed_memory() {
  mallopt(M_MMAP_THRESHOLD, 1 << 18);
  trim_heap();
}

int own_thread_id() {
  return static_cast<int>(syscall(SYS_gettid));  // glibc 2.28 has no gettid.
}

std::set<int> thread_ids() {
  std::set<int> ids;
  std::error_code error;
  for (std::filesystem::directory_iterator task("/proc/self/task", error), end;
       !error && task != end; task.increment(error)) {
    ids.insert(static_cast<int>(std::strtol(task->path().filename().c_str(), nullptr, 10)));
  }
  return ids;
}

std::string thread_name(int id) {
  std::string name;
  std::getline(std::ifstream(fmt::format("/proc/self/task/{}/comm", id)), name);
  return name;
}

void name_own_thread(const std::string& name) {
  pthread_setname_np(pthread_self(), name.c_str());
}

/// What pthread_getcpuclockid gives, for a thread whose handle is not known.
clockid_t thread_clock(int id) {
  return static_cast<clockid_t>(~static_cast<unsigned>(id) << 3 | 6);
}

std::string process_namespace() {
  std::error_code ignored;
  return std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
}

void call_at_exit(void (*handler)(int code)) {
  on_exit([](int code, void* own) { reinterpret_cast<decltype(handler)>(own)(code); },
          reinterpret_cast<void*>(handler));
}

std::string library_file(std::string_view name, int version) {
  return fmt::format("lib{}.so.{}", name, version);
}

int open_nameless_file(const std::filesystem::path& folder) {
  return open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
}

int exchange_names(const std::filesystem::path& a, const std::filesystem::path& b) {
  return renameat2(AT_FDCWD, a.c_str(), AT_FDCWD, b.c_str(), RENAME_EXCHANGE);
}

int copy_contents(int from, int to) {
  constexpr std::size_t max_bytes = std::size_t{1} << 30;
  ssize_t count = 1;
  while (count > 0) count = sendfile(to, from, nullptr, max_bytes);
  return static_cast<int>(count);
}

int lock_for_descriptor(int descriptor, const flock& range) {
  return fcntl(descriptor, F_OFD_SETLK, &range);
}

int hold_folder(const std::filesystem::path& folder) {
  return open(folder.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC);
}

std::filesystem::path held_folder_path(int descriptor) {
  return fmt::format("/proc/self/fd/{}", descriptor);
}

}  // namespace uvsplat
