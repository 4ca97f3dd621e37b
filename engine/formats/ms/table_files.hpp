#pragma once

#include <filesystem>
#include <span>
#include <system_error>

// Replaces the files of tables so that a fault at any moment leaves the old or the new. The caller
// holds the tables' locks. Failures are std::system_error.

namespace uvsplat {

/// Whether making a symbolic link failed because the file system has none, as FAT has not.
bool means_no_links(std::error_code error);

/// The library's copy_file hides why a copy was cut short, and may even take it for whole.
void copy_whole_file(const std::filesystem::path& source, const std::filesystem::path& target);

/// Moves `source` over `target`, whose owner and permissions it takes.
void replace_file(const std::filesystem::path& source, const std::filesystem::path& target);

/// A place for a table's next table.dat, which settle_files clears.
std::filesystem::path next_description(const std::filesystem::path& table);

struct NewDescription {
  std::filesystem::path table;
  std::filesystem::path file;  ///< Its next table.dat, which is moved.
};

/// Replaces the table.dat of several tables at one instant, as casacore cannot open a
/// concatenation whose parts have different columns.
void replace_descriptions(std::span<const NewDescription> descriptions);

/// Clears away what an interrupted call of the functions above has left in a table.
void settle_files(const std::filesystem::path& table);

}  // namespace uvsplat
