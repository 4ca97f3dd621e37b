#include "engine/formats/input_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/core.h>
#include <unistd.h>
#include <zlib.h>

#include "engine/core/error.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

using GzipFile = std::unique_ptr<gzFile_s, int (*)(gzFile)>;

[[noreturn]] void reject_unreadable(const fs::path& path, int error) {
  if (error == ENOENT) reject_input(path, "no such file or directory; check the name");
  reject_input(path, fmt::format("cannot be read ({}); check the name and the permissions",
                                 std::generic_category().message(error)));
}

/// zlib passes the bytes of a file that is not gzipped straight through.
GzipFile open_gzip(const fs::path& path) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) reject_unreadable(path, error.value());
  if (!fs::is_regular_file(status)) {
    reject_input(path, "is a directory, a pipe or a device; name an ordinary file");
  }
  GzipFile file(gzopen(path.c_str(), "rb"), gzclose);
  if (!file) reject_unreadable(path, errno);
  return file;
}

std::size_t read_gzip(const fs::path& path, gzFile file, std::span<char> bytes) {
  const int count = gzread(file, bytes.data(), static_cast<unsigned>(bytes.size()));
  int status = Z_OK;
  gzerror(file, &status);
  if (status == Z_ERRNO) reject_unreadable(path, errno);
  if (status == Z_BUF_ERROR) {
    reject_input(path, "the gzip stream is cut short; copy or download the file again");
  }
  if (status != Z_OK || count < 0) {
    reject_input(path, "the gzip stream is damaged; copy or download the file again");
  }
  return count;
}

}  // namespace

void reject_input(const fs::path& path, std::string_view problem) {
  throw InputError(fmt::format("{}: {}", path.string(), problem));
}

std::string leading_bytes(const fs::path& path, std::size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(read_gzip(path, open_gzip(path).get(), bytes));
  return bytes;
}

InputFile::InputFile(fs::path path) : path_(std::move(path)), file_(nullptr, std::fclose) {
  if (gzdirect(open_gzip(path_).get()) == 0) {
    unpack();
    return;
  }
  file_.reset(std::fopen(path_.c_str(), "rb"));
  if (!file_) reject_unreadable(path_, errno);
  unpacked_path_ = fs::absolute(path_);
  size_ = fs::file_size(path_);
}

void InputFile::unpack() {
  const char* setting = std::getenv("TMPDIR");
  const std::string folder = setting != nullptr && *setting != '\0' ? setting : "/tmp";
  const auto fail = [&] {
    throw ResourceError(fmt::format(
        "cannot unpack {} in {}: {}; point TMPDIR at a folder with room, or gunzip the file",
        path_.string(), folder, std::generic_category().message(errno)));
  };
  std::string name = folder + "/uvsplat-XXXXXX";
  const int descriptor = mkstemp(name.data());
  if (descriptor < 0) fail();
  unlink(name.c_str());
  file_.reset(fdopen(descriptor, "w+b"));
  if (!file_) fail();
  unpacked_path_ = fmt::format("/dev/fd/{}", descriptor);

  const GzipFile packed = open_gzip(path_);
  std::vector<char> block(std::size_t{1} << 20);
  while (const std::size_t count = read_gzip(path_, packed.get(), block)) {
    if (std::fwrite(block.data(), 1, count, file_.get()) != count) fail();
    size_ += count;
  }
  if (std::fflush(file_.get()) != 0) fail();
}

void InputFile::read(std::uint64_t offset, std::span<std::byte> bytes) const {
  while (!bytes.empty()) {
    const ssize_t count =
        pread(fileno(file_.get()), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) reject_unreadable(path_, errno);
    if (count == 0) reject_input(path_, "the file is cut short; copy or download it again");
    bytes = bytes.subspan(count);
    offset += count;
  }
}

}  // namespace uvsplat
