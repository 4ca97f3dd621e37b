#pragma once

#include <cstdint>
#include <filesystem>
#include <span>

namespace uvsplat {

/// A file without a name, whose space the system takes back however the process ends. Any thread
/// may read and write it. Every failure is a ResourceError.
class ScratchFile {
 public:
  explicit ScratchFile(std::filesystem::path folder);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  /// Refuses at once what the disk plainly cannot hold.
  void expect(double bytes) const;
  /// Returns the offset of so many new bytes.
  std::uint64_t extend(std::uint64_t bytes);
  void write(std::uint64_t offset, std::span<const std::byte> bytes) const;
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  [[noreturn]] void fail(std::string_view cause) const;

  std::filesystem::path folder_;
  int descriptor_ = -1;
  std::uint64_t size_ = 0;
};

}  // namespace uvsplat
