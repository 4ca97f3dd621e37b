#include "engine/formats/ms/write_lock.hpp"

#include <cerrno>
#include <system_error>
#include <utility>

#include <casacore/casa/Containers/Block.h>
#include <casacore/tables/Tables/TableSyncData.h>
#include <fcntl.h>
#include <unistd.h>

#include "engine/core/byte_order.hpp"
#include "engine/core/system.hpp"

namespace uvsplat {
namespace {

// The layout of casacore's LockFile: a list of waiting processes, then a length and the sync data.
constexpr std::size_t length_offset = 260;
constexpr std::size_t data_offset = length_offset + sizeof(std::uint32_t);
constexpr std::size_t max_sync_bytes = 1 << 20;
constexpr off_t access_byte = 0;
constexpr off_t in_use_byte = 1;

[[noreturn]] void fail_locking() {
  throw std::system_error(errno, std::generic_category(), "table.lock");
}

flock exclusive(off_t byte) {
  flock range{};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  range.l_start = byte;
  range.l_len = 1;
  return range;
}

}  // namespace

WriteLock::WriteLock(std::filesystem::path table)
    : table_(std::move(table)),
      descriptor_(open((table_ / "table.lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0) fail_locking();
}

WriteLock::~WriteLock() {
  close(descriptor_);
}

bool WriteLock::try_lock() {
  // An ordinary lock would be lost whenever a reader in this process closed the same file.
  if (lock_for_descriptor(descriptor_, exclusive(access_byte)) != 0) {
    if (errno == EAGAIN || errno == EACCES) return false;
    // casacore also goes ahead on a file system that has no locks.
    if (errno != ENOLCK) fail_locking();
  }
  read_sync_data();
  return true;
}

bool WriteLock::is_open_elsewhere() const {
  flock range = exclusive(in_use_byte);
  return fcntl(descriptor_, F_GETLK, &range) == 0 && range.l_type != F_UNLCK;
}

void WriteLock::read_sync_data() {
  std::uint32_t length = 0;
  if (pread(descriptor_, &length, sizeof length, length_offset) < 0) fail_locking();
  sync_data_.resize(std::min<std::size_t>(big_endian(length), max_sync_bytes));
  if (pread(descriptor_, sync_data_.data(), sync_data_.size(), data_offset) < 0) fail_locking();
  stored_length_ = sync_data_.size();
}

void WriteLock::write(std::string_view bytes, std::size_t offset) {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0) fail_locking();
    bytes.remove_prefix(count);
    offset += count;
  }
  if (fsync(descriptor_) != 0) fail_locking();
}

void WriteLock::clear_sync_data() {
  write(std::string(sizeof(std::uint32_t), '\0'), length_offset);
  stored_length_ = 0;
}

void WriteLock::update_sync_data(std::uint64_t rows, unsigned columns, unsigned managers) {
  casacore::TableSyncData sync;
  casacore::MemoryIO& memory = sync.memoryIO();
  if (!sync_data_.empty()) {
    memory.write(std::ssize(sync_data_), sync_data_.data());
    memory.seek(0);
    casacore::rownr_t old_rows = 0;
    unsigned old_columns = 0;
    bool changed = false;
    casacore::Block<bool> changed_managers;
    sync.read(old_rows, old_columns, changed, changed_managers);
  }
  sync.write(rows, columns, true, casacore::Block<bool>(managers, true));
  sync_data_.assign(reinterpret_cast<const char*>(memory.getBuffer()), memory.length());

  // With one length, only counters differ, and any mixture of old and new bytes is valid.
  if (sync_data_.size() == stored_length_) return write(sync_data_, data_offset);
  if (stored_length_ > 0) clear_sync_data();
  write(sync_data_, data_offset);
  const std::uint32_t length = big_endian(static_cast<std::uint32_t>(sync_data_.size()));
  write({reinterpret_cast<const char*>(&length), sizeof length}, length_offset);
  stored_length_ = sync_data_.size();
}

}  // namespace uvsplat
