#include "engine/formats/fits/fits_file.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t longest_history = 72;

std::string describe_status(int status) {
  std::array<char, FLEN_STATUS> text{};
  fits_get_errstatus(status, text.data());
  return text.data();
}

/// Bytes of data in the present HDU, without the padding; a double, as a header may claim anything.
double data_bytes(const FitsReader& file) {
  const double axes = file.number("NAXIS").value_or(0);
  if (axes == 0) return 0;
  const bool groups = file.text("GROUPS") == "T" && file.number("NAXIS1") == 0;
  double elements = 1;
  for (int axis = groups ? 2 : 1; axis <= axes; ++axis) {
    elements *= file.number(fmt::format("NAXIS{}", axis)).value_or(0);
  }
  return std::abs(file.number("BITPIX").value_or(8)) / 8 * file.number("GCOUNT").value_or(1) *
         (file.number("PCOUNT").value_or(0) + elements);
}

/// Whether the header at `offset` is a table's that does not start with its seven counts. cfitsio
/// would go on with whatever its variables held.
bool is_broken_table(const InputFile& file, std::uint64_t offset) {
  constexpr std::array keys{"BITPIX", "NAXIS", "NAXIS1", "NAXIS2", "PCOUNT", "GCOUNT", "TFIELDS"};
  std::string cards((keys.size() + 1) * card_length, ' ');
  if (file.size() - offset < cards.size()) return true;
  file.read(offset, std::as_writable_bytes(std::span(cards)));
  if (cards.substr(0, cards.find('/')).find("TABLE") > card_length) return false;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::string card = cards.substr((i + 1) * card_length, card_length);
    if (!card.starts_with(fmt::format("{:<8}=", keys.at(i)))) return true;
    const std::string value = card.substr(9, card.find('/') - 9);
    const double max_value = i + 1 == keys.size() ? 999 : 1e15;
    if (value.find_first_not_of(" +0123456789") != value.npos ||
        parse_number(value).value_or(2 * max_value) > max_value)
      return true;
  }
  return false;
}

}  // namespace

void FitsCloser::operator()(fitsfile* file) const {
  int status = 0;
  fits_close_file(file, &status);
}

FitsReader::FitsReader(const std::filesystem::path& path, bool salvage) : bytes_(path) {
  if (!leading_bytes(path, card_length).starts_with("SIMPLE")) {
    reject_input(path, "is not a FITS file; check the name, or export it as FITS");
  }
  fitsfile* file = nullptr;
  int status = 0;
  fits_open_diskfile(&file, bytes_.unpacked_path().c_str(), READONLY, &status);
  file_.reset(file);
  if (status == END_OF_FILE || status == READ_ERROR || status == NO_END) {
    reject_input(path, "the file is cut short in its header; copy or download it again");
  }
  check(status, "read its header");
  count_complete_hdus(salvage);
  move_to(0);
}

void FitsReader::count_complete_hdus(bool salvage) {
  while (true) {
    ++hdu_count_;
    int status = 0;
    LONGLONG start = 0;
    LONGLONG next = 0;
    check(fits_get_hduaddrll(get(), nullptr, &start, &next, &status), "find its data");
    // The padding counts: cfitsio reads whole blocks only, and more tables may have followed.
    const double end =
        std::max(static_cast<double>(start) + data_bytes(*this), static_cast<double>(next));
    cut_short_ = end > static_cast<double>(bytes_.size());
    if (cut_short_ && salvage) {
      hdu_count_ = std::max(hdu_count_ - 1, 1);
      return;
    }
    if (cut_short_) {
      reject_input(path(), fmt::format("the file is cut short, at {} bytes of at least {:.0f}; "
                                       "copy or download it again",
                                       bytes_.size(), end));
    }
    if (next < start || static_cast<std::uint64_t>(next) >= bytes_.size()) return;

    // The standard allows other records after the last HDU, and tapes often left some.
    constexpr std::string_view extension_mark = "XTENSION";
    std::string mark(std::min<std::uint64_t>(extension_mark.size(), bytes_.size() - next), ' ');
    bytes_.read(next, std::as_writable_bytes(std::span(mark)));
    if (!extension_mark.starts_with(mark)) return;
    if (is_broken_table(bytes_, next)) status = NOT_POS_INT;
    cut_short_ = fits_movrel_hdu(get(), 1, nullptr, &status) != 0;
    if (cut_short_ && salvage) return;
    if (cut_short_) {
      reject_input(path(), fmt::format("the file is cut short or damaged in the header of "
                                       "extension {} ({}); copy or download it again",
                                       hdu_count_, describe_status(status)));
    }
  }
}

void FitsReader::check(int status, std::string_view action) const {
  if (status == 0) return;
  reject_input(
      path(), fmt::format("cannot {} ({}); the file is damaged, so copy or export it again", action,
                          describe_status(status)));
}

void FitsReader::move_to(int hdu) {
  int status = 0;
  check(fits_movabs_hdu(get(), hdu + 1, nullptr, &status), "read an extension");
  // cfitsio's own reading of these cards fails silently once the program has changed its locale.
  int type = 0;
  int axes = 0;
  fits_get_hdu_type(get(), &type, &status);
  if (type == IMAGE_HDU && fits_get_img_dim(get(), &axes, &status) == 0 && axes > 0)
    fits_set_bscale(get(), number("BSCALE").value_or(1), number("BZERO").value_or(0), &status);
}

bool FitsReader::move_to(std::string_view extension) {
  for (int hdu = 1; hdu < hdu_count_; ++hdu) {
    move_to(hdu);
    if (lower_case(text("EXTNAME").value_or("")) == lower_case(extension)) return true;
  }
  move_to(0);
  return false;
}

std::uint64_t FitsReader::data_offset() const {
  int status = 0;
  LONGLONG start = 0;
  check(fits_get_hduaddrll(get(), nullptr, &start, nullptr, &status), "find its data");
  return start;
}

std::optional<std::string> FitsReader::text(const std::string& key) const {
  std::array<char, FLEN_CARD> value{};
  int status = 0;
  // cfitsio searches on from its last find. Of a card that is there twice, the first should count.
  fits_read_record(get(), 0, nullptr, &status);
  if (fits_read_key_str(get(), key.c_str(), value.data(), nullptr, &status) != 0) return {};
  const std::string_view content = trimmed(value.data());
  if (content.empty()) return {};
  return std::string(content);
}

std::optional<double> FitsReader::number(const std::string& key) const {
  std::string value = lower_case(text(key).value_or(""));
  std::ranges::replace(value, 'd', 'e');  // Fortran's exponent.
  return parse_number(value);
}

std::int64_t FitsReader::rows() const {
  int status = 0;
  LONGLONG count = 0;
  check(fits_get_num_rowsll(get(), &count, &status), "read a table");
  const double width = number("NAXIS1").value_or(0);
  if (count < 0 || width * static_cast<double>(count) > static_cast<double>(bytes_.size()))
    check(BAD_NAXES, "read a table");
  return width > 0 ? count : 0;
}

std::optional<int> FitsReader::find_column(std::string name) const {
  int column = 0;
  int status = 0;
  fits_get_colnum(get(), CASEINSEN, name.data(), &column, &status);
  if (status != 0 && status != COL_NOT_UNIQUE) return {};
  return column;
}

std::vector<double> FitsReader::cell_numbers(const std::string& column, std::int64_t row) const {
  const std::optional<int> index = find_column(column);
  if (!index) return {};
  int status = 0;
  LONGLONG count = 0;
  fits_get_coltypell(get(), *index, nullptr, &count, nullptr, &status);
  if (count < 0 || std::cmp_greater(count, bytes_.size()))
    check(BAD_TFORM, "read the column " + column);
  // As for an image's scale.
  fits_set_tscale(get(), *index, number(fmt::format("TSCAL{}", *index)).value_or(1),
                  number(fmt::format("TZERO{}", *index)).value_or(0), &status);
  std::vector<double> values(count);
  fits_read_col_dbl(get(), *index, row + 1, 1, count, 0, values.data(), nullptr, &status);
  check(status, "read the column " + column);
  return values;
}

std::string FitsReader::cell_text(const std::string& column, std::int64_t row) const {
  const std::optional<int> index = find_column(column);
  if (!index) return {};
  int status = 0;
  int type = 0;
  LONGLONG count = 0;
  LONGLONG width = 0;
  fits_get_coltypell(get(), *index, &type, &count, &width, &status);
  if (type != TSTRING || count == 0) return {};
  // Not the width for display, which may be less than cfitsio writes.
  const LONGLONG length = std::max(count, width);
  if (count < 0 || std::cmp_greater(length, bytes_.size()))
    check(BAD_TFORM, "read the column " + column);
  std::string value(length + 1, '\0');
  char* start = value.data();
  fits_read_col_str(get(), *index, row + 1, 1, 1, nullptr, &start, nullptr, &status);
  check(status, "read the column " + column);
  return std::string(trimmed(start));
}

FitsWriter::FitsWriter(const std::filesystem::path& path) : output_(std::in_place, path) {
  fitsfile* file = nullptr;
  int status = 0;
  fits_create_diskfile(&file, output_->temporary_path().c_str(), &status);
  file_.reset(file);
  check(status);
}

FitsWriter::FitsWriter() {
  fitsfile* file = nullptr;
  int status = 0;
  fits_create_file(&file, "mem://", &status);
  file_.reset(file);
  check(status);
}

void FitsWriter::check(int status) const {
  if (status == 0) return;
  if (!output_) throw std::bad_alloc();
  throw ResourceError(fmt::format("cannot write {}: {}; free some disk space or write elsewhere",
                                  output_->target().string(), describe_status(status)));
}

void FitsWriter::write_card(const std::string& key, std::string_view value,
                            std::string_view comment) {
  std::string card = fmt::format("{:<8}= {}", key, value);
  if (!comment.empty()) card = fmt::format("{:<30} / {}", card, comment);
  card.resize(card_length, ' ');
  int status = 0;
  check(fits_update_card(get(), key.c_str(), card.c_str(), &status));
}

void FitsWriter::write_text(const std::string& key, std::string_view value,
                            const std::string& comment) {
  std::string escaped;
  for (const char letter : printable(value)) {
    const std::size_t copies = letter == '\'' ? 2 : 1;
    if (escaped.size() + copies > max_text_length) break;
    escaped.append(copies, letter);
  }
  write_card(key, fmt::format("'{:<8}'", escaped), comment);
}

void FitsWriter::write_number(const std::string& key, double value, const std::string& comment) {
  // A card cannot hold NaN or infinity, and no card is better than an illegal one.
  if (!std::isfinite(value)) return;
  std::string digits = fmt::format("{:.17G}", value);
  if (digits.find('.') == std::string::npos) {
    digits.insert(std::min(digits.find('E'), digits.size()), ".0");
  }
  write_card(key, fmt::format("{:>20}", digits), comment);
}

void FitsWriter::write_integer(const std::string& key, std::int64_t value,
                               const std::string& comment) {
  write_card(key, fmt::format("{:>20}", value), comment);
}

void FitsWriter::write_flag(const std::string& key, const std::string& comment) {
  write_card(key, fmt::format("{:>20}", 'T'), comment);
}

void FitsWriter::write_history(std::string_view line) {
  std::string escaped;
  for (const char letter : line) {
    if (letter >= ' ' && letter <= '~') {
      escaped += letter;
    } else {
      escaped += fmt::format("\\x{:02X}", static_cast<unsigned char>(letter));
    }
  }
  int status = 0;
  for (std::size_t start = 0; start < escaped.size(); start += longest_history) {
    const std::string card = "HISTORY " + escaped.substr(start, longest_history);
    check(fits_write_record(get(), card.c_str(), &status));
  }
}

void FitsWriter::commit() {
  int status = 0;
  check(fits_close_file(file_.release(), &status));
  output_->commit();
}

}  // namespace uvsplat
