#pragma once

#include <filesystem>
#include <optional>
#include <span>

namespace uvsplat::viewer {

struct SkyPicture;
struct SpectrumPicture;

/// Throws UsageError unless it ends in .pdf, .svg or .png.
void check_figure_name(const std::filesystem::path& path);

/// The pictures, of which there is at least one, and then any spectrum, two to a row.
void write_figure(const std::filesystem::path& path, std::span<const SkyPicture> pictures,
                  const SpectrumPicture* spectrum);

}  // namespace uvsplat::viewer
