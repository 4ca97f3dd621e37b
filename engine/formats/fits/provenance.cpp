#include "engine/formats/fits/provenance.hpp"

#include <fstream>

#include <fmt/core.h>
#include <zlib.h>

#include "engine/core/error.hpp"
#include "engine/formats/fits/fits_file.hpp"

namespace uvsplat {
namespace {

using namespace std::string_view_literals;

/// The signature and the chunk IHDR, which must come first.
constexpr std::size_t png_head_bytes = 33;
constexpr std::string_view png_label = "tEXtuvsplat\0"sv;

std::uint32_t crc_of(std::string_view bytes) {
  return crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::string big_endian(std::uint32_t value) {
  return {static_cast<char>(value >> 24), static_cast<char>(value >> 16),
          static_cast<char>(value >> 8), static_cast<char>(value)};
}

std::optional<Provenance> read_from_png(const std::filesystem::path& path) {
  constexpr std::size_t label_at = png_head_bytes + 4;
  const std::string head = leading_bytes(path, 256);
  if (head.find(png_label) != label_at) return {};
  const std::size_t suffix_at = label_at + png_label.size();
  const std::size_t suffix_end = head.find('\n', suffix_at);
  if (suffix_end == std::string::npos) return {};
  const std::string rest = head.substr(suffix_end + 1);
  return Provenance{head.substr(suffix_at, suffix_end - suffix_at),
                    rest.substr(0, rest.find('\n'))};
}

std::optional<Provenance> read_from_fits(const std::filesystem::path& path) {
  const FitsReader file(path);
  const std::optional<std::string> suffix = file.text("SUFFIX");
  if (!suffix || file.text("ORIGIN") != "uvsplat") return {};
  return Provenance{*suffix,
                    file.text("SERIES").value_or(""),
                    file.text("SRCLIST").value_or(""),
                    file.text("PIXELSUM").value_or(""),
                    file.text("UNFINISH") == "T",
                    file.text("FROMZERO") == "T"};
}

}  // namespace

std::string fingerprint(std::string_view text) {
  return fmt::format("{}-{:08x}", text.size(), crc_of(text));
}

void write_provenance(FitsWriter& file, const Provenance& provenance) {
  file.write_text("SUFFIX", provenance.suffix, "of this file's name");
  file.write_text("SERIES", provenance.series, "it is replaced with these");
  if (!provenance.source_list.empty())
    file.write_text("SRCLIST", provenance.source_list, "length and CRC of its source list");
  if (provenance.from_zero) file.write_flag("FROMZERO", "the run began with empty models");
  if (provenance.unfinished) file.write_flag("UNFINISH", "the run has not finished");
}

std::string png_with_provenance(std::string png, const Provenance& provenance) {
  constexpr std::size_t type_bytes = 4;
  const std::string chunk =
      fmt::format("{}{}\n{}\n", png_label, provenance.suffix, provenance.series);
  png.insert(png_head_bytes,
             big_endian(chunk.size() - type_bytes) + chunk + big_endian(crc_of(chunk)));
  return png;
}

std::optional<Provenance> read_provenance(const std::filesystem::path& path) {
  try {
    return path.extension() == ".png" ? read_from_png(path) : read_from_fits(path);
  } catch (const InputError&) {
    return {};
  }
}

std::string pixel_sum(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes(card_length, ' ');
  while (file.read(bytes.data(), card_length) && !bytes.starts_with("END     ")) {
  }
  constexpr std::streamoff block = 2880;
  file.seekg((block - file.tellg() % block) % block, std::ios::cur);
  bytes.resize(1 << 18);
  uLong crc = 0;
  while (file.read(bytes.data(), std::ssize(bytes)).gcount() > 0)
    crc = crc32_z(crc, reinterpret_cast<const Bytef*>(bytes.data()), file.gcount());
  return fmt::format("{:08x}", crc);
}

// To delete a card, cfitsio moves all the later ones, and a kill meanwhile would spoil the header.
void mark_finished(const std::filesystem::path& path, bool is_model) {
  const std::string sum_card =
      is_model
          ? fmt::format("PIXELSUM= '{}' / CRC of the data as uvsplat left them", pixel_sum(path))
          : "";
  std::fstream file(path, std::ios::in | std::ios::out | std::ios::binary);
  std::string card(card_length, ' ');
  while (file.read(card.data(), card_length) && !card.starts_with("END     ")) {
    if (!card.starts_with("FROMZERO") && !card.starts_with("UNFINISH")) continue;
    file.seekp(-std::ssize(card), std::ios::cur);
    file << fmt::format("{:{}}", card.starts_with("UNFINISH") ? sum_card : "", card_length)
         << std::flush;
  }
  file.close();
  if (file) return;
  throw ResourceError(
      fmt::format("cannot mark {} as finished; let no other program move it during the run, or "
                  "free some disk space, and add --continue",
                  path.string()));
}

}  // namespace uvsplat
