#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fitsio.h>

#include "engine/formats/input_file.hpp"
#include "engine/formats/output_file.hpp"

// Thin owners of a cfitsio handle. Whoever includes this links PkgConfig::CFITSIO.

namespace uvsplat {

inline constexpr std::size_t card_length = 80;
inline constexpr std::size_t max_text_length = 68;  ///< Of a value on one card.

struct FitsCloser {
  void operator()(fitsfile* file) const;
};

/// A FITS file to read, gzipped or not. Every failure is an InputError that names the file.
class FitsReader {
 public:
  /// Checks that no HDU is cut short, and starts at the primary one. To `salvage` a file is to take
  /// it without its unfinished extensions, and with what there is of the primary data.
  explicit FitsReader(const std::filesystem::path& path, bool salvage = false);

  bool cut_short() const { return cut_short_; }
  fitsfile* get() const { return file_.get(); }
  const InputFile& bytes() const { return bytes_; }
  const std::filesystem::path& path() const { return bytes_.path(); }
  /// Throws unless cfitsio's `status` is zero. `action` completes "cannot …".
  void check(int status, std::string_view action) const;

  int hdu_count() const { return hdu_count_; }
  /// The primary HDU is number 0.
  void move_to(int hdu);
  /// Moves to the first extension of this name; without one, stays at the primary HDU.
  bool move_to(std::string_view extension);
  std::uint64_t data_offset() const;

  // Cards of the present HDU. One that is absent, empty or illegal gives nothing.
  std::optional<std::string> text(const std::string& key) const;
  std::optional<double> number(const std::string& key) const;

  // Cells of the present table, with rows from 0. An absent column gives an empty result.
  std::int64_t rows() const;
  std::vector<double> cell_numbers(const std::string& column, std::int64_t row) const;
  std::string cell_text(const std::string& column, std::int64_t row) const;

 private:
  void count_complete_hdus(bool salvage);
  std::optional<int> find_column(std::string name) const;

  InputFile bytes_;
  std::unique_ptr<fitsfile, FitsCloser> file_;
  int hdu_count_ = 0;
  bool cut_short_ = false;
};

/// A new FITS file, which appears at its path on commit(). Every failure is a ResourceError.
class FitsWriter {
 public:
  explicit FitsWriter(const std::filesystem::path& path);
  /// One in memory, for its header's text.
  FitsWriter();

  fitsfile* get() const { return file_.get(); }
  /// Throws unless cfitsio's `status` is zero.
  void check(int status) const;

  /// The value is made printable, and cut to fit one card.
  void write_text(const std::string& key, std::string_view value, const std::string& comment = {});
  /// With 17 digits, whatever the locale.
  void write_number(const std::string& key, double value, const std::string& comment = {});
  void write_integer(const std::string& key, std::int64_t value, const std::string& comment = {});
  /// A logical card that is true.
  void write_flag(const std::string& key, const std::string& comment = {});
  /// On as many cards as it takes. Bytes that a card cannot hold are written like \xC3.
  void write_history(std::string_view line);

  void commit();

 private:
  void write_card(const std::string& key, std::string_view value, std::string_view comment);

  std::optional<OutputFile> output_;
  std::unique_ptr<fitsfile, FitsCloser> file_;
};

}  // namespace uvsplat
