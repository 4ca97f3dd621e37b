#pragma once

#include <cstdint>
#include <filesystem>

namespace uvsplat {

/// The machine's memory, or less where this process's control group has a limit.
std::uint64_t host_memory_bytes();

/// The least limit of the process's control group and those above it, in either version; the
/// greatest number if there is none. `root` holds proc/ and sys/.
std::uint64_t cgroup_memory_bytes(const std::filesystem::path& root);

}  // namespace uvsplat
