#include "engine/formats/arrays/array_file.hpp"

#include <cerrno>
#include <fstream>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/host_memory.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/arrays/cfl.hpp"
#include "engine/formats/arrays/npy.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/formats/text/text_file.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

/// InputFile will not do: a .cfl may happen to start as a gzip file does.
std::string read_bytes(const fs::path& path) {
  const auto fail = [&](const std::error_code& error) {
    reject_input(path, fmt::format("it cannot be read: {}; check the name", error.message()));
  };
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) fail(error);
  if (size > host_memory_bytes()) {
    throw ResourceError(
        fmt::format("{} is larger than this machine's memory; split it", path.string()));
  }
  std::string bytes(size, '\0');
  std::ifstream file(path, std::ios::binary);
  if (!file.read(bytes.data(), static_cast<std::streamsize>(size)))
    fail({errno, std::generic_category()});
  return bytes;
}

}  // namespace

bool names_npy(const fs::path& path) {
  return lower_case(path.extension().string()) == ".npy";
}

std::vector<fs::path> files_of_array(const fs::path& path) {
  if (names_npy(path)) return {path};
  fs::path stem = path;
  if (path.extension() == ".cfl" || path.extension() == ".hdr") stem.replace_extension();
  return {fs::path(stem) += ".cfl", fs::path(stem) += ".hdr"};
}

NumberArray read_array(const fs::path& path) {
  if (names_npy(path)) return parse_npy(read_bytes(path), path.string());
  const std::vector<fs::path> files = files_of_array(path);
  std::error_code ignored;
  if (!fs::exists(files[0], ignored) && !fs::exists(files[1], ignored)) {
    reject_input(path, fmt::format("there is no {} or {}; name BART's files, or a .npy file",
                                   files[0].string(), files[1].string()));
  }
  const ArrayShape dimensions = parse_cfl_header(read_text_file(files[1]), files[1].string());
  return parse_cfl(dimensions, read_bytes(files[0]), files[0].string());
}

void write_cfl(const fs::path& path, const ArrayShape& dimensions, std::string_view bytes) {
  const std::vector<fs::path> files = files_of_array(path);
  OutputFile header(files[1]);
  write_text_file(header.temporary_path(), encode_cfl_header(dimensions));
  write_text_file(files[0], bytes);
  header.commit();
}

}  // namespace uvsplat
