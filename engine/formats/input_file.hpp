#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace uvsplat {

/// Throws an InputError that reads "PATH: PROBLEM". The problem states the cause, then the cure.
[[noreturn]] void reject_input(const std::filesystem::path& path, std::string_view problem);

/// The first `count` bytes of a file, or all of a shorter one, after undoing any gzip compression.
std::string leading_bytes(const std::filesystem::path& path, std::size_t count);

/// Random access to a file's bytes. A gzipped file is first checked and unpacked into a nameless
/// temporary file, so that memory stays bounded and nothing is left behind.
class InputFile {
 public:
  explicit InputFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  /// Where a library can open the unpacked bytes, while this object lives.
  const std::filesystem::path& unpacked_path() const { return unpacked_path_; }
  std::uint64_t size() const { return size_; }
  void read(std::uint64_t offset, std::span<std::byte> bytes) const;

 private:
  void unpack();

  std::filesystem::path path_;
  std::filesystem::path unpacked_path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::uint64_t size_ = 0;
};

}  // namespace uvsplat
