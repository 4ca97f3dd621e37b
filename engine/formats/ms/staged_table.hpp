#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include <casacore/tables/Tables/Table.h>

#include "engine/formats/ms/write_lock.hpp"

namespace uvsplat {

/// A plain table, opened for writing in a private folder. casacore rewrites headers and indices in
/// place, and a table whose rewriting was cut short cannot be opened. Here it rewrites copies,
/// which are then renamed over the originals. The other files are links to the table's own.
class StagedTable {
 public:
  /// Copies table.dat and the files named. The lock must be held for as long as this lives.
  StagedTable(WriteLock& lock, const std::vector<std::string>& copied_files);
  StagedTable(const StagedTable&) = delete;
  StagedTable& operator=(const StagedTable&) = delete;
  /// Drops whatever was not published.
  ~StagedTable();

  /// The only way to the table. The action must keep no column or other handle of it.
  void change(const std::function<void(casacore::Table&)>& action);
  /// Lets a new storage manager take the names of files that no manager uses.
  void release_unused_names();

  /// Flushes and closes the table.
  void save();
  /// Closes the table with no flush. Nothing can be published then.
  void abandon();

  // After save(), in this order.
  /// Moves the storage managers' copied and new files into the table, each header after its cells.
  void publish_storage();
  /// The table.dat to publish.
  std::filesystem::path description() const { return folder_ / "table.dat"; }
  /// Tells other processes of the change. It follows abandon() too, if cells were written.
  void announce();

  /// Removes what a killed process has left of its staging.
  static void remove_debris(const std::filesystem::path& table);

 private:
  std::error_code link_files(const std::filesystem::path& originals,
                             const std::vector<std::string>& copied_files);
  void close(bool flush);
  void remove_folder() const;

  WriteLock& lock_;
  std::filesystem::path folder_;
  std::unique_ptr<casacore::Table> table_;
  std::uint64_t rows_ = 0;
  unsigned columns_ = 0;
  unsigned managers_ = 0;
};

/// The names of the files in which a column's storage manager keeps it, the header first.
std::vector<std::string> storage_files(const casacore::Table& table, const std::string& column);
/// The file that holds all the managers' files, in a table made with that option; else nothing.
std::vector<std::string> container_files(const std::filesystem::path& table);

}  // namespace uvsplat
