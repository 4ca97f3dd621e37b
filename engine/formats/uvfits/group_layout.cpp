#include "engine/formats/uvfits/group_layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <sstream>
#include <string_view>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/datasets/feeds.hpp"
#include "engine/formats/uvfits/table_columns.hpp"

namespace uvsplat {
namespace {

constexpr double max_group_elements = 1 << 28;
constexpr double modified_julian_origin = 2400000.5;
constexpr int max_channels = 1 << 22;
constexpr int max_correlations = 12;

[[noreturn]] void reject_header(const FitsReader& file, std::string_view cause) {
  reject_input(file.path(), fmt::format("{}; export the data as standard UVFITS again", cause));
}

[[noreturn]] void reject_other_fits(const FitsReader& file) {
  if (file.cut_short())
    reject_input(file.path(), "the file is cut short; copy or download it again");
  const bool image = file.number("NAXIS") > 0 && file.number("NAXIS1") > 0;
  reject_input(file.path(),
               fmt::format("is a FITS {}, not UVFITS; name a file of visibilities{}",
                           image ? "image" : "file with no random groups",
                           image ? ", or make one from this image with uvsplat simulate" : ""));
}

/// "RA---SIN" gives "ra", and "UU-L" gives "uu".
std::string stem_of(std::string_view name) {
  return lower_case(trimmed(name.substr(0, name.find('-'))));
}

/// Gives the name of an axis's card, such as CRVAL3, from the name's stem.
using AxisCards = std::function<std::string(std::string_view stem, int axis)>;

std::string numbered_card(std::string_view stem, int number) {
  return fmt::format("{}{}", stem, number);
}

/// The lengths of the axes from `first` on, whose cards are STEMn and whose count is STEM.
std::vector<double> axis_lengths(const FitsReader& file, const std::string& stem, int first) {
  std::vector<double> lengths;
  for (int i = first; i <= std::min(file.number(stem).value_or(0), 999.0); ++i)
    lengths.push_back(file.number(numbered_card(stem, i)).value_or(0));
  return lengths;
}

void read_axes(const FitsReader& file, std::span<const double> lengths, int first,
               const AxisCards& cards, GroupLayout& layout) {
  layout.elements = 1;
  for (int i = first; i < first + std::ssize(lengths); ++i) {
    const auto card = [&](std::string_view stem) { return file.number(cards(stem, i)); };
    const double length = lengths[i - first];
    if (length < 1)
      reject_header(file, fmt::format("axis {} has the impossible length {}", i, length));
    check_limit(file, length * static_cast<double>(layout.elements), max_group_elements,
                "numbers in a row");
    const GroupAxis axis{static_cast<int>(length), layout.elements, card("CRVAL").value_or(0),
                         card("CRPIX").value_or(1), card("CDELT").value_or(1)};
    layout.elements *= axis.length;

    const std::string name = file.text(cards("CTYPE", i)).value_or("");
    const std::string stem = stem_of(name);
    GroupAxis* known = nullptr;
    if (stem == "complex") known = &layout.complex;
    if (stem == "stokes") known = &layout.stokes;
    if (stem.starts_with("freq")) known = &layout.frequency;
    if (stem == "if" || stem == "band" || stem.empty()) known = &layout.window;
    if (stem == "ra") layout.ra_deg = card("CRVAL");
    if (stem == "dec") layout.dec_deg = card("CRVAL");
    if (known != nullptr && known->length == 1) {
      *known = axis;
    } else if (axis.length > 1) {
      reject_header(file, fmt::format("axis {} ('{}') has {} pixels, where one is expected", i,
                                      printable(name), axis.length));
    }
  }
  if (layout.complex.length != 2 && layout.complex.length != 3) {
    reject_header(file, "it has no COMPLEX axis of length 2 or 3");
  }
  if (layout.stokes.stride == 0) reject_header(file, "it has no STOKES axis");
  if (layout.frequency.stride == 0) reject_header(file, "it has no FREQ axis");
  check_limit(file, layout.stokes.length, max_correlations, "correlations");
  check_limit(file, 1.0 * layout.frequency.length * layout.window.length, max_channels,
              "channels in all its IFs");
}

GroupParameter* parameter_named(GroupLayout& layout, std::string_view stem) {
  if (stem.starts_with('_')) stem.remove_prefix(1);  // Some writers mark a repeated name so.
  if (stem == "uu") return &layout.u;
  if (stem == "vv") return &layout.v;
  if (stem == "ww") return &layout.w;
  if (stem == "date") return &layout.date;
  if (stem == "baseline") return &layout.baseline;
  if (stem == "antenna1") return &layout.antenna1;
  if (stem == "antenna2") return &layout.antenna2;
  if (stem == "subarray") return &layout.subarray;
  if (stem == "source") return &layout.source;
  if (stem == "freqsel") return &layout.tuning;
  if (!layout.is_idi()) return nullptr;
  if (stem == "time") return &layout.date;
  if (stem == "array") return &layout.subarray;
  if (stem == "source_id" || stem == "source id" || stem == "id_no.") return &layout.source;
  if (stem == "freqid") return &layout.tuning;
  if (stem == "inttim") return &layout.interval;
  return nullptr;
}

void add_parameter(GroupLayout& layout, const std::string& name, const RowNumbers& term,
                   double zero) {
  GroupParameter* parameter = parameter_named(layout, stem_of(name));
  if (parameter == nullptr) return;
  if (lower_case(name).ends_with("ncp")) layout.ncp_baselines = true;
  parameter->terms.push_back(term);
  parameter->zero += zero;
}

void read_parameters(const FitsReader& file, GroupLayout& layout) {
  constexpr double max_parameters = 999;
  const double count = file.number("PCOUNT").value_or(0);
  if (count < 0) reject_header(file, "its PCOUNT is impossible");
  check_limit(file, count, max_parameters, "random parameters");
  layout.parameters = static_cast<std::size_t>(count);
  for (std::size_t i = 0; i < layout.parameters; ++i) {
    const auto card = [&](std::string_view stem) { return fmt::format("{}{}", stem, i + 1); };
    add_parameter(
        layout, file.text(card("PTYPE")).value_or(""),
        {i * layout.element_bytes(), layout.bitpix, 1, file.number(card("PSCAL")).value_or(1)},
        file.number(card("PZERO")).value_or(0));
  }
}

void check_parameters(const FitsReader& file, const GroupLayout& layout) {
  if (!layout.u.present() || !layout.v.present() || !layout.w.present()) {
    reject_header(file, "it lacks one of the parameters UU, VV and WW");
  }
  if (!layout.baseline.present() && !(layout.antenna1.present() && layout.antenna2.present())) {
    reject_header(file, "it has neither a BASELINE parameter nor ANTENNA1 and ANTENNA2");
  }
}

GroupLayout read_random_groups(const FitsReader& file) {
  GroupLayout layout;
  const double bitpix = file.number("BITPIX").value_or(0);
  if (std::ranges::count(std::array{8, 16, 32, 64, -32, -64}, bitpix) == 0)
    reject_header(file, "it has no valid BITPIX");
  layout.bitpix = static_cast<int>(bitpix);
  double groups = file.number("GCOUNT").value_or(-1);
  if (groups < 0) reject_header(file, "it has no valid GCOUNT");
  layout.data_offset = file.data_offset();
  layout.scale = file.number("BSCALE").value_or(1);
  layout.zero = file.number("BZERO").value_or(0);
  if (layout.bitpix > 0) layout.blank = file.number("BLANK");
  read_axes(file, axis_lengths(file, "NAXIS", 2), 2, numbered_card, layout);
  read_parameters(file, layout);
  if (file.cut_short() && file.bytes().size() >= layout.data_offset) {
    const std::uint64_t whole = (file.bytes().size() - layout.data_offset) / layout.group_bytes();
    layout.rows_lost = static_cast<double>(whole) < groups;
    groups = std::min(groups, static_cast<double>(whole));
  }
  if (groups * static_cast<double>(layout.group_bytes()) > static_cast<double>(file.bytes().size()))
    reject_header(file, "its GCOUNT counts more rows than it holds");
  layout.groups = static_cast<std::uint64_t>(groups);
  return layout;
}

/// Each number of TDIMn, which reads like (3,4,1).
std::vector<double> column_shape(const FitsReader& file, int column) {
  std::string text = file.text(numbered_card("TDIM", column)).value_or("");
  std::ranges::replace_if(text, [](char c) { return c == '(' || c == ')' || c == ','; }, ' ');
  std::vector<double> lengths;
  std::istringstream words(text);
  for (std::string word; words >> word;) lengths.push_back(parse_number(word).value_or(0));
  return lengths;
}

void read_table_array(const FitsReader& file, const StoredColumn& column, GroupLayout& layout) {
  constexpr double aips_blank = -32767;
  layout.bitpix = column.numbers.bitpix;
  layout.array_offset = column.numbers.offset;
  layout.scale = column.numbers.scale;
  layout.zero = column.zero;
  if (layout.bitpix > 0)
    layout.blank = file.number(numbered_card("TNULL", column.number)).value_or(aips_blank);
  if (layout.is_idi()) {
    read_axes(file, axis_lengths(file, "MAXIS", 1), 1, numbered_card, layout);
  } else {
    // CRVAL of axis 3 in column 9 is 3CRVL9.
    const auto cards = [&](std::string_view stem, int axis) {
      const std::string_view brief = stem == "CRVAL"   ? "CRVL"
                                     : stem == "CRPIX" ? "CRPX"
                                     : stem == "CDELT" ? "CDLT"
                                                       : "CTYP";
      return fmt::format("{}{}{}", axis, brief, column.number);
    };
    read_axes(file, column_shape(file, column.number), 1, cards, layout);
  }
  if (layout.elements != column.numbers.count)
    reject_header(file,
                  fmt::format("the axes of its column {} do not fit it", printable(column.name)));
}

/// From the present table.
void read_table_columns(const FitsReader& file, GroupLayout& layout) {
  for (const StoredColumn& column : read_stored_columns(file)) {
    const std::string name = lower_case(column.name);
    if (name == "flux" || name == "visibilities") read_table_array(file, column, layout);
    if (name == "weight") layout.weights = column.numbers;
    if (name == "scale") layout.value_scale = column.numbers;
    add_parameter(layout, column.name, column.numbers, column.zero);
  }
  if (layout.elements == 0)
    reject_header(file,
                  fmt::format("it has no {} column", layout.is_idi() ? "FLUX" : "VISIBILITIES"));
  if (layout.complex.length == 3) layout.weights.reset();
  const std::size_t per_window = layout.stokes.length * layout.window.length;
  if (const auto& weights = layout.weights; weights && weights->count != 1 &&
                                            weights->count != per_window &&
                                            weights->count != per_window * layout.frequency.length)
    reject_header(file, "its WEIGHT column does not fit its correlations, channels and bands");
}

/// The cards that say where a table's numbers are, and what they mean.
std::vector<std::string> table_structure(const FitsReader& file) {
  std::vector<std::string> cards;
  for (int i = 1; i <= file.number("TFIELDS"); ++i) {
    for (const char* stem :
         {"TTYPE", "TFORM", "TSCAL", "TZERO", "TDIM", "MAXIS", "CRVAL", "CDELT", "CRPIX"})
      cards.push_back(file.text(numbered_card(stem, i)).value_or(""));
  }
  cards.push_back(file.text("NAXIS1").value_or(""));
  return cards;
}

GroupLayout read_tables(FitsReader& file, FitsForm form, std::vector<TableVersion> tables) {
  std::ranges::sort(tables, {}, &TableVersion::hdu);
  GroupLayout layout{.form = form, .header_hdu = tables.front().hdu};
  file.move_to(layout.header_hdu);
  read_table_columns(file, layout);
  layout.table_row_bytes = static_cast<std::size_t>(file.number("NAXIS1").value_or(0));
  layout.data_offset = file.data_offset();
  layout.groups = file.rows();
  const std::vector<std::string> structure = table_structure(file);
  for (const TableVersion& table : std::span(tables).subspan(1)) {
    file.move_to(table.hdu);
    if (table_structure(file) != structure)
      reject_input(file.path(),
                   "its tables of visibilities differ in their columns or axes; export each as a "
                   "file of its own");
    layout.continuations.push_back({layout.groups, file.data_offset()});
    layout.groups += file.rows();
  }
  file.move_to(layout.header_hdu);
  return layout;
}

GroupLayout read_any_form(FitsReader& file) {
  for (const auto& [name, form] :
       {std::pair("UV_DATA", FitsForm::fits_idi), std::pair("AIPS UV", FitsForm::aips_table)}) {
    if (const auto tables = find_tables(file, name); !tables.empty())
      return read_tables(file, form, tables);
  }
  file.move_to(0);
  if (file.text("GROUPS") == "T" && file.number("NAXIS") > 1 && file.number("NAXIS1") == 0)
    return read_random_groups(file);
  reject_other_fits(file);
}

}  // namespace

void check_limit(const FitsReader& file, double count, double limit, std::string_view things) {
  if (count <= limit) return;
  reject_input(file.path(),
               fmt::format("it has {:.0f} {}, and the limit is {:.0f}; export the data "
                           "again in smaller parts",
                           count, things, limit));
}

std::vector<std::string> GroupLayout::correlations() const {
  std::vector<std::string> result(stokes.length);
  for (int i = 0; i < stokes.length; ++i) result[i] = aips_correlation(stokes.value_at(i));
  return result;
}

std::size_t GroupLayout::parameter_bytes() const {
  std::size_t end = parameters * element_bytes();
  for (const GroupParameter* parameter :
       {&date, &u, &v, &w, &baseline, &antenna1, &antenna2, &subarray, &source, &tuning}) {
    for (const RowNumbers& term : parameter->terms)
      end = std::max(end, term.offset + std::abs(term.bitpix) / 8);
  }
  return end;
}

std::uint64_t GroupLayout::offset_of(std::uint64_t row) const {
  const auto next = std::ranges::upper_bound(continuations, row, {}, &Continuation::first_row);
  if (next == continuations.begin()) return data_offset + row * group_bytes();
  return (next - 1)->data_offset + (row - (next - 1)->first_row) * group_bytes();
}

GroupLayout read_group_layout(FitsReader& file) {
  GroupLayout layout = read_any_form(file);
  check_parameters(file, layout);
  // Before the terms are added, so that the day's digits do not crowd out its fraction.
  if (layout.date.present()) layout.date.zero -= modified_julian_origin;
  return layout;
}

}  // namespace uvsplat
