#include "engine/samples/scratch_file.hpp"

#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include "engine/core/error.hpp"
#include "engine/core/system.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

/// Calls move(bytes done) until all are. Returns 0, or the error's number.
template <class Transfer>
int transfer_all(std::size_t bytes, Transfer&& move) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t count = move(done);
    if (count == 0) return EIO;
    if (count < 0 && errno != EINTR) return errno;
    if (count > 0) done += count;
  }
  return 0;
}

}  // namespace

ScratchFile::ScratchFile(std::filesystem::path folder)
    : folder_(std::move(folder)), descriptor_(open_nameless_file(folder_)) {
  if (descriptor_ >= 0) return;
  // Network file systems need a name, if only for a moment.
  std::string name = folder_ / ".uvsplat-scratch-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) fail(std::generic_category().message(errno));
  unlink(name.c_str());
}

ScratchFile::~ScratchFile() {
  close(descriptor_);
}

void ScratchFile::fail(std::string_view cause) const {
  throw ResourceError(fmt::format(
      "the samples do not fit the memory, and cannot be kept in {}: {}; name another folder with "
      "--temp-dir, or allow more --memory",
      folder_.string(), cause));
}

void ScratchFile::expect(double bytes) const {
  std::error_code error;
  const auto free_bytes = static_cast<double>(std::filesystem::space(folder_, error).available);
  if (error || bytes <= free_bytes) return;
  fail(fmt::format("they take {}, and {} is free", format_bytes(bytes), format_bytes(free_bytes)));
}

std::uint64_t ScratchFile::extend(std::uint64_t bytes) {
  return std::exchange(size_, size_ + bytes);
}

void ScratchFile::write(std::uint64_t offset, std::span<const std::byte> bytes) const {
  const int error = transfer_all(bytes.size(), [&](std::size_t done) {
    return pwrite(descriptor_, &bytes[done], bytes.size() - done,
                  static_cast<off_t>(offset + done));
  });
  if (error != 0) fail(std::generic_category().message(error));
}

void ScratchFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  const int error = transfer_all(bytes.size(), [&](std::size_t done) {
    return pread(descriptor_, &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
  });
  if (error != 0) fail(std::generic_category().message(error));
}

}  // namespace uvsplat
