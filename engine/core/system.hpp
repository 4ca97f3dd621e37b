#pragma once

#include <cstddef>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>

// All that uvsplat asks of Linux and glibc beyond POSIX. A port replaces system.cpp.

struct flock;  // NOLINT(readability-identifier-naming)

namespace uvsplat {

/// How many the process may use, whatever limit there is on the threads.
int usable_cores();
/// Such as "AMD EPYC 7B13"; empty where the system does not say.
std::string processor_name();

/// The machine's memory, or less where this process's control group has a limit.
std::uint64_t host_memory_bytes();
/// The lowest limit of the process's control group and those above it, in either version; the
/// greatest number if there is none. `root` holds proc/ and sys/.
std::uint64_t cgroup_memory_bytes(const std::filesystem::path& root);
/// A hint, for memory that starts on such a page.
void advise_huge_pages(void* memory, std::size_t bytes);
/// Hands the holes in the heap back to the system, once.
void trim_heap();
/// Has the C library return to the system what is freed, now and from now on. Its heap would
/// otherwise keep one stage's arrays beside those of the next.
void return_freed_memory();

int own_thread_id();
/// Of this process; none where the system does not say.
std::set<int> thread_ids();
std::string thread_name(int id);
void name_own_thread(const std::string& name);
/// The clock of a thread's processor time.
clockid_t thread_clock(int id);
/// Processes that give the same text, on one host, can see each other's ids.
std::string process_namespace();
/// The handler is given the exit code.
void call_at_exit(void (*handler)(int code));

/// The file name of a shared library, such as libvulkan.so.1 for "vulkan" and 1.
std::string library_file(std::string_view name, int version);

// These fail as system calls do: with a negative result and errno.

/// A descriptor of a new file that has no name.
int open_nameless_file(const std::filesystem::path& folder);
/// Swaps two files or folders in one step.
int exchange_names(const std::filesystem::path& a, const std::filesystem::path& b);
/// Copies the rest of one open file to another.
int copy_contents(int from, int to);
/// Does not wait. The lock lasts until this descriptor is closed, whatever others are.
int lock_for_descriptor(int descriptor, const flock& range);
/// A descriptor that needs no permission to read the folder.
int hold_folder(const std::filesystem::path& folder);
/// A name that leads to a held folder.
std::filesystem::path held_folder_path(int descriptor);

}  // namespace uvsplat
