#include "engine/formats/ms/staged_table.hpp"

#include <algorithm>
#include <atomic>
#include <cctype>
#include <set>

#include <casacore/casa/Containers/Record.h>
#include <casacore/tables/DataMan/DataManager.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableLock.h>
#include <fmt/core.h>
#include <unistd.h>

#include "engine/formats/ms/casacore_name.hpp"
#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/run_casacore.hpp"
#include "engine/formats/ms/table_files.hpp"
#include "engine/formats/ms/table_view.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using casacore::Table;

/// The staged table lies one level below, away from the set's files: casacore would store the name
/// of a neighbour relative to it.
fs::path staging_inside(const fs::path& table) {
  return table / ".uvsplat-staging";
}

fs::path staging_outside(const fs::path& table) {
  std::error_code ignored;
  return fs::temp_directory_path(ignored) /
         fmt::format("uvsplat-staging-{}-{:x}", getuid(), fs::hash_value(table));
}

/// casacore remembers a leaked table by its name.
std::string unused_name() {
  static std::atomic<unsigned> serial = 0;
  return fmt::format(".table-{}", serial++);
}

/// Of the table's own files, in descending order, which puts each header after its other files.
std::vector<std::string> file_names(const fs::path& table) {
  std::vector<std::string> names;
  for (const fs::directory_entry& entry : fs::directory_iterator(table)) {
    const std::string name = entry.path().filename();
    if (name.starts_with("table.") && name != "table.dat_tmp") names.push_back(name);
  }
  std::ranges::sort(names, std::greater());
  return names;
}

bool is_storage(const std::string& name) {
  return name != "table.dat" && name != "table.lock" && name != "table.info";
}

/// table.f3 for table.f3i and table.f3_TSM1.
std::string header_of(const std::string& name) {
  return name.substr(0, name.find_first_not_of("0123456789", std::string_view("table.f").size()));
}

std::string header_of(const Table& table, const std::string& column) {
  return fmt::format("table.f{}", table.findDataManager(column, true)->sequenceNr());
}

std::set<fs::path> forwarded_tables(const Table& table) {
  std::set<fs::path> sources;
  for (const casacore::String& column : table.tableDesc().columnNames())
    sources.insert(forwarded_to(table, column));
  sources.erase(fs::path());
  return sources;
}

void link_folders(const fs::path& from, const fs::path& to, const std::set<fs::path>& but) {
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    std::error_code ignored;
    if (!but.contains(entry) && entry.is_directory(ignored))
      fs::create_directory_symlink(entry, to / entry.path().filename());
  }
}

/// casacore opens what a column forwards to, and the parts of that, by names relative to the table.
void provide_neighbours(const fs::path& original, const fs::path& staging) {
  const std::set<fs::path> sources = forwarded_tables(open_table(original));
  if (sources.empty()) return;
  std::set<fs::path> unlinked{original};
  for (const fs::path& source : sources) {
    if (source.parent_path() != original.parent_path() || !read_table_view(source)) continue;
    // Merely closing a view rewrites its files.
    fs::copy(source, staging / source.filename());
    link_folders(source, staging / source.filename(), {});
    unlinked.insert(source);
  }
  link_folders(original.parent_path(), staging, unlinked);
}

}  // namespace

StagedTable::StagedTable(WriteLock& lock, const std::vector<std::string>& copied_files)
    : lock_(lock), folder_(staging_inside(lock.table()) / unused_name()) {
  try {
    std::error_code error = link_files("../..", copied_files);
    if (means_no_links(error)) {
      remove_folder();
      folder_ = staging_outside(lock.table()) / folder_.filename();
      error = link_files(fs::path(casacore_name(lock.table() / "table.lock")).parent_path(),
                         copied_files);
    }
    if (error) throw std::system_error(error, folder_.parent_path().filename());
    provide_neighbours(lock.table(), folder_.parent_path());
    table_ = std::make_unique<Table>();
    change([&](Table& table) {
      table = Table(casacore_name(folder_), casacore::TableLock(casacore::TableLock::NoLocking),
                    Table::Update, casacore::TSMOption(casacore::TSMOption::Cache));
    });
  } catch (...) {
    remove_folder();
    throw;
  }
}

StagedTable::~StagedTable() {
  try {
    if (table_) abandon();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // An earlier failure is on its way to the user.
  }
  remove_folder();
}

std::error_code StagedTable::link_files(const fs::path& originals,
                                        const std::vector<std::string>& copied_files) {
  if (!fs::create_directory(folder_.parent_path())) return make_error_code(std::errc::file_exists);
  fs::create_directory(folder_);
  std::vector<std::string> copies;
  std::error_code error;
  for (const std::string& name : file_names(lock_.table())) {
    if (!is_storage(name) || std::ranges::count(copied_files, name) > 0) {
      copies.push_back(name);
    } else if (fs::create_symlink(originals / name, folder_ / name, error); error) {
      return error;
    }
  }
  for (const std::string& name : copies) copy_whole_file(lock_.table() / name, folder_ / name);
  return {};
}

void StagedTable::remove_folder() const {
  // A leaked table keeps its files open, and would keep their space.
  std::error_code error;
  std::error_code ignored;
  for (fs::directory_iterator entry(folder_, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (fs::is_regular_file(entry->symlink_status(ignored)) && is_storage(entry->path().filename()))
      fs::resize_file(*entry, 0, ignored);
  }
  fs::remove_all(folder_.parent_path(), ignored);
}

void StagedTable::change(const std::function<void(Table&)>& action) {
  try {
    run_casacore([&] { action(*table_); });
  } catch (...) {
    std::ignore = table_.release();
    throw;
  }
}

void StagedTable::release_unused_names() {
  std::set<std::string> used;
  for (const casacore::String& column : table_->tableDesc().columnNames())
    used.insert(header_of(*table_, column));
  for (const std::string& name : file_names(folder_)) {
    if (name.starts_with("table.f") && !used.contains(header_of(name))) fs::remove(folder_ / name);
  }
}

void StagedTable::close(bool flush) {
  change([&](Table& table) {
    rows_ = table.nrow();
    columns_ = table.tableDesc().ncolumn();
    std::set<std::string> managers;
    for (const casacore::String& column : table.tableDesc().columnNames())
      managers.insert(header_of(table, column));
    managers_ = managers.size();
    if (flush) {
      table.flush();
    } else {
      table.markForDelete();  // Of the private folder. Nothing else stops the flush on closing.
    }
    table = Table();
  });
  table_.reset();
}

void StagedTable::save() {
  close(true);
}

void StagedTable::abandon() {
  close(false);
}

void StagedTable::publish_storage() {
  for (const std::string& name : file_names(folder_)) {
    if (is_storage(name) && !fs::is_symlink(folder_ / name))
      replace_file(folder_ / name, lock_.table() / name);
  }
}

void StagedTable::announce() {
  lock_.update_sync_data(rows_, columns_, managers_);
}

void StagedTable::remove_debris(const fs::path& table) {
  for (const fs::path& folder : {staging_inside(table), staging_outside(table)}) {
    if (fs::exists(folder)) fs::remove_all(folder);
  }
}

std::vector<std::string> storage_files(const Table& table, const std::string& column) {
  const fs::path path = table.tableName().c_str();
  std::vector<std::string> names = container_files(path);
  const std::string header = header_of(table, column);
  for (const std::string& name : file_names(path)) {
    if (header_of(name) == header) names.insert(names.begin(), name);
  }
  return names;
}

std::vector<std::string> container_files(const fs::path& table) {
  std::vector<std::string> names = file_names(table);
  std::erase_if(names, [](const std::string& name) { return !name.starts_with("table.mf"); });
  return names;
}

}  // namespace uvsplat
