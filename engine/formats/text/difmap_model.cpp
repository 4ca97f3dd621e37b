#include "engine/formats/text/difmap_model.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/frames.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/formats/text/text_file.hpp"
#include "engine/formats/text/text_table.hpp"

namespace uvsplat {
namespace {

using enum DifmapComponent::Parameter;

// These two columns lie between phi and the spectral index.
constexpr std::size_t type_column = 6;
constexpr std::size_t frequency_column = 7;
constexpr std::size_t difmap_columns = 9;

/// Throws UsageError.
DifmapComponent read_difmap_line(const std::vector<std::string>& cells) {
  require(cells.size() >= 3 && cells.size() <= difmap_columns,
          fmt::format("it has {} values; give flux, radius and theta, and then perhaps major axis, "
                      "axial ratio, phi, type, frequency and spectral index",
                      cells.size()));
  DifmapComponent component;
  std::optional<double> type;
  for (std::size_t column = 0; column < cells.size(); ++column) {
    std::string_view text = cells[column];
    const bool varies = text.ends_with('v') || text.ends_with('V');
    if (varies) text.remove_suffix(1);
    const std::optional<double> number = parse_number(text);
    require(
        number.has_value(),
        fmt::format("'{}' is not a number; write it like 1.5, or 1.5v to let it vary, with no unit",
                    printable(cells[column])));
    if (column == type_column) {
      type = number;
    } else if (column == frequency_column) {
      component.reference_hz = *number;
    } else {
      const std::size_t parameter = std::min<std::size_t>(column, index);
      component.values[parameter] = *number;
      component.varies[parameter] = varies;
    }
  }
  const auto& values = component.values;
  require(type.value_or(0) == 0 || type == 1,
          "only the types 0, a point, and 1, a Gaussian, are known; model it with those");
  component.is_gaussian = type ? type == 1 : values[major_axis] != 0;
  require(values[major_axis] >= 0 && values[ratio] >= 0 && component.reference_hz >= 0,
          "the major axis, the axial ratio and the frequency must not be negative");
  require(std::max(std::abs(values[radius]), values[major_axis] * std::max(values[ratio], 1.0)) *
                  mas_rad <
              1,
          "the component is off the sky; give its radius and size in milliarcseconds");
  require(std::abs(values[flux]) < 1e15 && std::abs(values[index]) <= 20,
          "the flux or the spectral index is absurd; check the columns' order");
  require(component.reference_hz > 0 || values[index] == 0,
          "a spectral index needs its frequency; give that in Hz");
  return component;
}

}  // namespace

SkyComponent DifmapComponent::on_sky() const {
  const double major_rad = is_gaussian ? values[major_axis] * mas_rad : 0;
  return {.l = values[radius] * mas_rad * std::sin(values[theta] * degree_rad),
          .m = values[radius] * mas_rad * std::cos(values[theta] * degree_rad),
          .flux_jy = values[flux],
          .spectral_index = values[index],
          .reference_hz = reference_hz,
          .shape = {major_rad, major_rad * values[ratio], values[phi] * degree_rad}};
}

bool is_difmap_model(const std::filesystem::path& path, std::string_view text) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".mod" || extension == ".mdl" || extension == ".gmod" ||
         extension == ".mfit" || text.find("Flux (Jy) Radius (mas)") != text.npos;
}

std::vector<DifmapComponent> parse_difmap_model(std::string_view text, const std::string& origin) {
  std::vector<DifmapComponent> components;
  std::string pending;
  int number = 0;
  for (const std::string& whole : utf8_lines(text, origin)) {
    ++number;
    const std::string_view line = trimmed(
        std::string_view(whole).substr(0, std::min(whole.find('!'), mask_quotes(whole).size())));
    pending += line.substr(0, line.size() - (line.ends_with('\\') ? 1 : 0));
    pending += ' ';
    if (line.ends_with('\\')) continue;
    const std::string joined = std::exchange(pending, {});
    // Beside another separator, a comma within a number is a decimal mark, and is refused.
    const bool has_commas =
        joined.find(',') != joined.npos && joined.find(';') == joined.npos &&
        std::ranges::all_of(split_words(joined, ","), [](const std::string& cell) {
          return split_words(cell, " \t").size() <= 1;
        });
    std::vector<std::string> cells = has_commas ? split_cells(joined, joined, ",")
                                     : joined.find(';') != joined.npos
                                         ? split_cells(joined, joined, ";")
                                         : split_cells(joined, joined, " \t");
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    // A title or a header has words, and hardly any number.
    const auto numbers = std::ranges::count_if(cells, starts_with_number);
    if (cells.empty() || (components.empty() && (numbers < 2 || 2 * numbers < std::ssize(cells)) &&
                          numbers < std::ssize(cells)))
      continue;
    refuse_typography(joined, origin, number);
    try {
      components.push_back(read_difmap_line(cells));
    } catch (const UsageError& error) {
      throw InputError(fmt::format("{}, line {}: {}", origin, number, error.what()));
    }
  }
  if (!trimmed(pending).empty())
    throw InputError(origin + ": its last line ends in \\, so it is cut short; copy it again");
  if (components.empty())
    throw InputError(
        origin + ": it has no component; add a line of flux, radius and theta, such as '1.0v 0 0'");
  return components;
}

std::string format_difmap_model(std::span<const DifmapComponent> components,
                                const SkyDirection& centre) {
  const SkyDirection at = in_j2000(centre);
  std::string text = fmt::format(
      "! Center RA: {},  Dec: {}{} (2000.0)\n! Flux (Jy) Radius (mas)  Theta (deg)  Major FWHM "
      "(mas)  Axial ratio   Phi (deg) T Freq (Hz) SpecIndex\n",
      format_sexagesimal("{:02} {:02} {}",
                         (at.ra_rad - 2 * pi * std::floor(at.ra_rad / (2 * pi))) / arcsec_rad / 15,
                         5, 24),
      at.dec_rad < 0 ? "-" : "+",
      format_sexagesimal("{:02} {:02} {}", std::abs(at.dec_rad) / arcsec_rad, 5));
  for (const DifmapComponent& component : components) {
    std::string errors;
    for (int i = 0; i < parameters; ++i) {
      if (i == index)
        text += fmt::format("{} {:.10g} ", component.is_gaussian ? 1 : 0, component.reference_hz);
      text += fmt::format("{:>14.9g}{} ", component.values[i], component.varies[i] ? 'v' : ' ');
      if (component.varies[i])
        errors += fmt::format(" {} {:.3g}", difmap_parameter_names[i], component.errors[i]);
    }
    text = fmt::format("{}\n{}", text.substr(0, text.find_last_not_of(' ') + 1),
                       errors.empty() ? "" : fmt::format("! Errors:{}\n", errors));
  }
  return text;
}

}  // namespace uvsplat
