#include "engine/formats/cache_file.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <vector>

#include <fmt/core.h>
#include <zlib.h>

#include "engine/formats/output_file.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t max_cache_files = 256;
constexpr std::uintmax_t max_cache_file_bytes = 256 << 20;
/// The folder may be the user's own, and only files that end so are ever removed from it.
constexpr const char* cache_extension = ".uvsplat";

/// Empty if there is no cache.
std::filesystem::path cache_folder() {
  if (const char* own = std::getenv("UVSPLAT_CACHE_DIR")) return own;
  // The XDG specification has relative paths ignored.
  const auto absolute_path_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return std::filesystem::path(value != nullptr && *value == '/' ? value : "");
  };
  if (const auto xdg = absolute_path_in("XDG_CACHE_HOME"); !xdg.empty()) return xdg / "uvsplat";
  const auto home = absolute_path_in("HOME");
  return home.empty() ? home : home / ".cache/uvsplat";
}

/// Drivers may crash on a damaged pipeline, so each file starts with the checksum of the rest.
std::string checksum_line(std::string_view bytes) {
  return fmt::format("{:08x}\n",
                     crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

void remove_oldest(const std::filesystem::path& folder) {
  std::vector<std::pair<std::filesystem::file_time_type, std::filesystem::path>> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() == cache_extension)
      files.emplace_back(entry.last_write_time(), entry.path());
  }
  std::ranges::sort(files, std::greater());
  for (std::size_t i = max_cache_files; i < files.size(); ++i)
    std::filesystem::remove(files[i].second);
}

}  // namespace

std::optional<std::string> read_cache_file(const std::string& name) {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return {};
  const std::filesystem::path path = folder / (name + cache_extension);
  const std::size_t header = checksum_line({}).size();
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  if (error || size < header || size > max_cache_file_bytes) return {};
  std::string text(size, '\0');
  std::ifstream(path, std::ios::binary).read(text.data(), std::ssize(text));
  if (!text.starts_with(checksum_line(std::string_view(text).substr(header)))) return {};
  return text.substr(header);
}

bool write_cache_file(const std::string& name, std::string_view bytes) {
  const std::filesystem::path folder = cache_folder();
  if (folder.empty()) return false;
  const std::filesystem::path path = folder / (name + cache_extension);
  try {
    std::filesystem::create_directories(path.parent_path());
    write_text_file(path, checksum_line(bytes).append(bytes));
    remove_oldest(path.parent_path());
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace uvsplat
