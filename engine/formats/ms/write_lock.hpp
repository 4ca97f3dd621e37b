#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace uvsplat {

/// The write lock of a plain table, as casacore takes it on table.lock. That file also holds the
/// sync data: the numbers of rows and columns, and counters that tell others what has changed.
/// Failures are std::system_error.
class WriteLock {
 public:
  /// Does not take the lock yet.
  explicit WriteLock(std::filesystem::path table);
  WriteLock(const WriteLock&) = delete;
  WriteLock& operator=(const WriteLock&) = delete;
  ~WriteLock();

  const std::filesystem::path& table() const { return table_; }
  bool try_lock();
  /// Whether another process has the table open, even with no lock.
  bool is_open_elsewhere() const;

  /// Without sync data, casacore believes table.dat, whose number of rows must be up to date.
  void clear_sync_data();
  /// Tells others that everything may have changed. table.dat must be up to date.
  void update_sync_data(std::uint64_t rows, unsigned columns, unsigned managers);

 private:
  void read_sync_data();
  void write(std::string_view bytes, std::size_t offset);

  std::filesystem::path table_;
  int descriptor_;
  std::string sync_data_;  ///< The latest, even while the file has none.
  std::size_t stored_length_ = 0;
};

}  // namespace uvsplat
