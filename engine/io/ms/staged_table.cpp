#include "engine/io/ms/staged_table.hpp"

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

#include "engine/io/ms/casacore_name.hpp"
#include "engine/io/ms/open_table.hpp"
#include "engine/io/ms/run_casacore.hpp"
#include "engine/io/ms/table_files.hpp"
#include "engine/io/ms/table_view.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using casacore::Table;

/// The staged table lies one level below, where it has no neighbours: casacore would store the
/// name of a neighbour relative to it.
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
  return std::to_string(serial++);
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

/// casacore opens them with the table, and their names may be relative to it.
void link_forwarded_tables(const fs::path& original, const fs::path& staged) {
  const Table table = open_table(original);
  for (const casacore::String& column : table.tableDesc().columnNames()) {
    const fs::path link = forwarded_to(table, column, staged);
    if (link.empty() || fs::exists(link)) continue;
    fs::create_directories(link.parent_path());
    fs::create_directory_symlink(casacore_name(forwarded_to(table, column, original)), link);
  }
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
    link_forwarded_tables(lock.table(), folder_);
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
  } catch (const std::exception&) {
    // NOLINT(bugprone-empty-catch): an earlier failure is on its way to the user.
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
  for (const std::string& name : copies) fs::copy_file(lock_.table() / name, folder_ / name);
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
