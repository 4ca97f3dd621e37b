#pragma once

#include <filesystem>
#include <string_view>

namespace uvsplat {

/// A directory is a casacore table, such as a Measurement Set. It replaces a file, an empty
/// directory or another table, but never a directory of other things.
enum class OutputKind { file, directory };

/// Throws ResourceError unless an output can be put at `target`. Leaves nothing behind.
void check_writable(const std::filesystem::path& target, OutputKind kind = OutputKind::file);

/// An output that appears whole or not at all: create it at temporary_path(), then commit().
class OutputFile {
 public:
  /// Checks that the target is writable. Nothing exists at the temporary path yet.
  explicit OutputFile(const std::filesystem::path& target, OutputKind kind = OutputKind::file);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  /// Removes whatever was not committed.
  ~OutputFile();

  const std::filesystem::path& target() const { return target_; }
  const std::filesystem::path& temporary_path() const { return temporary_; }
  /// Renames the finished, closed output over the target.
  void commit();

 private:
  void commit_directory();

  std::filesystem::path target_;
  std::filesystem::path destination_;  ///< The target, with symbolic links followed.
  std::filesystem::path temporary_;
};

/// Waits until a file, or the names in a folder, are on the disk. Throws std::system_error.
void sync_to_disk(const std::filesystem::path& path);

/// Writes any bytes through an OutputFile. A full disk is a ResourceError.
void write_text_file(const std::filesystem::path& path, std::string_view text);

}  // namespace uvsplat
