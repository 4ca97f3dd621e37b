#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace uvsplat {

class FitsWriter;

/// What an output says of its place in a run, so that a later run knows it for uvsplat's own.
struct Provenance {
  /// What follows the run's --name in the file's name, such as "-0001-Q-image.fits".
  std::string suffix;
  /// The series of images that it depends on, with spaces between them.
  std::string series;
  /// The fingerprint of its source list, whose format has no room for marks of its own.
  std::string source_list;
  std::string pixel_sum;  ///< Of a finished model.
  bool unfinished = false;
  bool from_zero = false;  ///< Its unfinished run did not start from finished models.
};

/// Changes with any byte of the text.
std::string fingerprint(std::string_view text);

void write_provenance(FitsWriter& file, const Provenance& provenance);
/// The same picture, with the suffix and the series in a text chunk.
std::string png_with_provenance(std::string png, const Provenance& provenance);
/// Of a FITS or PNG file; nothing for one that has none, or cannot be read.
std::optional<Provenance> read_provenance(const std::filesystem::path& path);

/// The CRC of all that follows a FITS file's first header.
std::string pixel_sum(const std::filesystem::path& path);

/// Blanks the cards of an unfinished FITS file where they are. A model gets its pixel_sum() in
/// their place, so that later edits show. Throws ResourceError.
void mark_finished(const std::filesystem::path& path, bool is_model);

}  // namespace uvsplat
