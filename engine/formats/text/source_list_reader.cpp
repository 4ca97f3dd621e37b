#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "engine/core/celestial.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/text/source_list.hpp"
#include "engine/formats/text/text_file.hpp"

namespace uvsplat {
namespace {

constexpr auto list_columns = std::to_array<std::string_view>(
    {"name", "type", "patch", "category", "ra", "dec", "i", "q", "u", "v", "spectralindex",
     "logarithmicsi", "referencefrequency", "majoraxis", "minoraxis", "orientation"});

/// What follows "Format =", or lies within "# (...) = format"; nothing for another line.
std::optional<std::string> columns_in(std::string_view line) {
  std::string lower = lower_case(trimmed(line));
  if (lower.starts_with('"')) std::erase(lower, '"');  // A spreadsheet has quoted every cell.
  const std::size_t first = lower.find('=');
  if (first != lower.npos && trimmed(std::string_view(lower).substr(0, first)) == "format")
    return lower.substr(first + 1);
  const std::size_t open = lower.find('(');
  const std::size_t close = lower.rfind(')');
  if (!lower.ends_with("format") || open >= close || close == lower.npos) return {};
  return lower.substr(open + 1, close - open - 1);
}

/// Separators within brackets or quotes part nothing.
std::vector<std::string> list_cells(std::string_view line, std::string_view separator) {
  std::string mask = mask_quotes(line);
  for (std::size_t open = 0; (open = mask.find('[', open)) != mask.npos;) {
    for (; open < mask.size() && mask[open] != ']'; ++open) mask[open] = '_';
  }
  return split_cells(line, mask, separator);
}

/// One row, by the names of its columns. Its calls throw UsageError.
class ListRow {
 public:
  explicit ListRow(std::map<std::string, std::string> cells) : cells_(std::move(cells)) {}

  /// Such a row only names a patch.
  bool is_patch() {
    return cells_["name"].empty() && cells_["i"].empty() && !cells_["patch"].empty();
  }

  ModelComponent component() {
    for (const auto& [column, text] : cells_) {
      require(
          std::ranges::count(list_columns, column) > 0 || text.empty() || parse_number(text) == 0.0,
          fmt::format("the column '{}' is not known; remove it", printable(column)));
    }
    const std::string type = lower_case(cells_["type"]);
    require(type.empty() || type == "point" || type == "gaussian",
            fmt::format("the type '{}' is neither POINT nor GAUSSIAN; model it with those",
                        printable(type)));
    require(!cells_["i"].empty(), "it has no flux; give Ra, Dec and I");
    ModelComponent source;
    source.direction = {parse_right_ascension_rad(cells_["ra"]),
                        parse_declination_rad(cells_["dec"])};
    std::tie(source.flux_jy, source.q_jy, source.u_jy, source.v_jy) =
        std::tuple(number("i"), number("q"), number("u"), number("v"));
    if (type == "gaussian")
      source.shape = {number("majoraxis") * arcsec_rad, number("minoraxis") * arcsec_rad,
                      number("orientation") * degree_rad};
    require(source.shape.major_rad >= source.shape.minor_rad && source.shape.minor_rad >= 0,
            "the axes must be 0 <= minor <= major; check their order");
    read_spectrum(source);
    return source;
  }

 private:
  static double to_number(const std::string& text) {
    const std::optional<double> value = text.empty() ? 0 : parse_number(text);
    require(value && std::abs(*value) < 1e15,
            fmt::format("'{}' is not a number; write it like 1.5", printable(text)));
    return *value;
  }

  double number(const std::string& column) { return to_number(cells_[column]); }

  void read_spectrum(ModelComponent& source) {
    std::vector<double> terms;
    for (const std::string& word : split_words(cells_["spectralindex"], "[], "))
      terms.push_back(to_number(word));
    source.reference_hz = number("referencefrequency");
    require(source.reference_hz > 0 || terms.empty(),
            "a spectrum needs its ReferenceFrequency; give that in Hz");
    const std::string logarithmic = lower_case(cells_["logarithmicsi"]);
    require(logarithmic.empty() || logarithmic == "true" || logarithmic == "false",
            "LogarithmicSI must be true or false");
    if (logarithmic == "false") {
      source.polynomial = std::move(terms);
    } else if (!terms.empty()) {
      source.spectral_index = terms.front();
      source.curvature.assign(terms.begin() + 1, terms.end());
    }
  }

  std::map<std::string, std::string> cells_;
};

}  // namespace

bool is_source_list(std::string_view text) {
  return std::ranges::any_of(split_lines(text.substr(0, 1 << 14)),
                             [](const std::string& line) { return columns_in(line).has_value(); });
}

std::vector<ModelComponent> parse_source_list(std::string_view text, const std::string& origin) {
  std::vector<std::string> columns;
  std::map<std::string, std::string> defaults;
  std::vector<ModelComponent> components;
  std::string_view separator = ",";
  int number = 0;
  for (const std::string& line : utf8_lines(text, origin)) {
    ++number;
    if (const std::optional<std::string> header = columns_in(line)) {
      columns.clear();
      defaults.clear();
      separator = header->find(';') != header->npos   ? ";"
                  : header->find(',') != header->npos ? ","
                                                      : "\t";
      for (const std::string& cell : list_cells(*header, separator)) {
        const std::size_t equals = std::min(cell.find('='), cell.size());
        defaults[columns.emplace_back(trimmed(cell.substr(0, equals)))] =
            unquoted(trimmed(cell.substr(std::min(equals + 1, cell.size()))));
      }
      if (!defaults.contains("ra") || !defaults.contains("dec") || !defaults.contains("i"))
        throw InputError(
            fmt::format("{}, line {}: the Format line needs the columns Ra, Dec and I, with commas "
                        "between them",
                        origin, number));
      continue;
    }
    std::vector<std::string> cells = list_cells(line, separator);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (columns.empty() || cells.empty()) continue;
    refuse_typography(mask_quotes(line), origin, number);
    try {
      require(cells.size() <= columns.size(),
              "it has more values than the Format line has columns; part them with commas, and "
              "write decimal points");
      std::map<std::string, std::string> named = defaults;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        if (!cells[i].empty()) named[columns[i]] = cells[i];
      }
      if (ListRow row(std::move(named)); !row.is_patch()) components.push_back(row.component());
    } catch (const UsageError& error) {
      throw InputError(fmt::format("{}, line {}: {}", origin, number, error.what()));
    }
  }
  return components;
}

}  // namespace uvsplat
