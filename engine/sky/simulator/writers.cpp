#include "engine/sky/simulator/writers.hpp"

#include <fstream>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/output_file.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;

#ifdef UVSPLAT_MEASUREMENT_SETS
constexpr decltype(&write_uvfits) ms_writer = write_measurement_set;
#else
constexpr decltype(&write_uvfits) ms_writer = nullptr;
#endif

/// "out.ms/" must not hide a file named out.ms.
fs::path named(const fs::path& path) {
  return path.has_filename() ? path : path.parent_path();
}

std::string format_from_name(const fs::path& path) {
  const std::string extension = lower_case(named(path).extension().string());
  if (extension == ".ms") return "ms";
  if (extension == ".uvfits" || extension == ".uvf" || extension == ".fits") return "uvfits";
  throw UsageError(fmt::format(
      "the name '{}' does not tell the format; end it in .ms or .uvfits, or give --format",
      path.string()));
}

bool is_measurement_set(const fs::path& path) {
  std::string type;
  std::getline(std::ifstream(path / "table.info"), type);
  std::error_code ignored;
  return type == "Type = Measurement Set" && fs::exists(path / "table.dat", ignored);
}

}  // namespace

void check_replacement(const fs::path& path, bool overwrite) {
  std::error_code ignored;
  if (!fs::exists(named(path), ignored)) return;
  if (fs::is_directory(path, ignored) && !is_measurement_set(path)) {
    throw UsageError(
        fmt::format("{} is a directory but not a Measurement Set, so even --overwrite "
                    "does not replace it; choose another name",
                    path.string()));
  }
  if (!overwrite) {
    throw UsageError(fmt::format("{} exists; add --overwrite to replace it, or choose another name",
                                 path.string()));
  }
}

void check_disk_space(const fs::path& path, double bytes, std::string_view less) {
  std::error_code error;
  const auto available =
      static_cast<double>(fs::space(fs::absolute(named(path)).parent_path(), error).available);
  if (error || bytes <= available) return;
  throw ResourceError(fmt::format("{} needs {}, and the disk has {} free; write elsewhere, or {}",
                                  path.string(), format_bytes(bytes), format_bytes(available),
                                  less));
}

TrackFile::TrackFile(fs::path path, const std::string& format, bool overwrite)
    : path_(std::move(path)) {
  const std::string name = format.empty() ? format_from_name(path_) : lower_case(format);
  if (name != "uvfits" && name != "ms") {
    throw UsageError(
        fmt::format("--format '{}' is unknown; choose ms or uvfits", printable(format)));
  }
  measurement_set_ = name == "ms";
  if ((measurement_set_ ? ms_writer : write_uvfits) == nullptr)
    throw UsageError("this build cannot write Measurement Sets; use --format uvfits");
  check_replacement(path_, overwrite);
}

void TrackFile::write(const TrackLayout& layout, const RowSupplier& next_rows,
                      std::string_view less) const {
  check_writable(path_, measurement_set_ ? OutputKind::directory : OutputKind::file);
  const double bytes_per_sample = layout.correlations * double{sizeof(Complex) + sizeof(float)};
  const double bytes_per_row =
      (measurement_set_ ? 80 : 44) + bytes_per_sample * layout.band.channels;
  check_disk_space(path_, static_cast<double>(layout.rows) * bytes_per_row, less);
  (measurement_set_ ? ms_writer : write_uvfits)(path_, layout, next_rows);
}

}  // namespace uvsplat
