#include "engine/formats/uvfits/group_layout.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

#include <fmt/core.h>

#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

constexpr double max_group_elements = 1 << 28;
constexpr double modified_julian_origin = 2400000.5;
constexpr int max_channels = 1 << 22;
constexpr int max_correlations = 12;

[[noreturn]] void reject_header(const FitsReader& file, std::string_view cause) {
  reject_input(file.path(), fmt::format("{}; export the data as standard UVFITS again", cause));
}

void check_is_uvfits(FitsReader& file) {
  const bool groups =
      file.text("GROUPS") == "T" && file.number("NAXIS") > 1 && file.number("NAXIS1") == 0;
  const bool image = file.number("NAXIS") > 0 && file.number("NAXIS1") > 0;
  if (file.move_to("UV_DATA")) {
    reject_input(file.path(),
                 "is FITS-IDI, not UVFITS; convert it with CASA's importfitsidi, or with AIPS's "
                 "FITLD and then FITTP");
  }
  if (groups) return;
  if (file.move_to("AIPS UV")) {
    reject_input(file.path(),
                 "holds its visibilities in a table, as AIPS's FITAB writes them; write it again "
                 "with FITTP");
  }
  reject_input(file.path(),
               fmt::format("is a FITS {}, not UVFITS; name a file of visibilities{}",
                           image ? "image" : "file with no random groups",
                           image ? ", or make one from this image with uvsplat simulate" : ""));
}

/// "RA---SIN" gives "ra", and "UU-L" gives "uu".
std::string stem_of(std::string_view name) {
  return lower_case(trimmed(name.substr(0, name.find('-'))));
}

void read_axes(const FitsReader& file, GroupLayout& layout) {
  layout.elements = 1;
  for (int i = 2; i <= file.number("NAXIS"); ++i) {
    const auto card = [&](std::string_view key) {
      return file.number(fmt::format("{}{}", key, i));
    };
    const double length = card("NAXIS").value_or(0);
    if (length < 1)
      reject_header(file, fmt::format("axis {} has the impossible length {}", i, length));
    check_limit(file, length * static_cast<double>(layout.elements), max_group_elements,
                "numbers in a row");
    const GroupAxis axis{static_cast<int>(length), layout.elements, card("CRVAL").value_or(0),
                         card("CRPIX").value_or(1), card("CDELT").value_or(1)};
    layout.elements *= axis.length;

    const std::string name = file.text(fmt::format("CTYPE{}", i)).value_or("");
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
  return nullptr;
}

void read_parameters(const FitsReader& file, GroupLayout& layout) {
  constexpr double max_parameters = 999;
  const double count = file.number("PCOUNT").value_or(0);
  if (count < 0) reject_header(file, "its PCOUNT is impossible");
  check_limit(file, count, max_parameters, "random parameters");
  layout.parameters = static_cast<std::size_t>(count);
  for (std::size_t i = 0; i < layout.parameters; ++i) {
    const std::string name = file.text(fmt::format("PTYPE{}", i + 1)).value_or("");
    GroupParameter* parameter = parameter_named(layout, stem_of(name));
    if (parameter == nullptr) continue;
    if (lower_case(name).ends_with("ncp")) layout.ncp_baselines = true;
    parameter->terms.push_back({i, file.number(fmt::format("PSCAL{}", i + 1)).value_or(1)});
    parameter->zero += file.number(fmt::format("PZERO{}", i + 1)).value_or(0);
  }
  if (!layout.u.present() || !layout.v.present() || !layout.w.present()) {
    reject_header(file, "it lacks one of the parameters UU, VV and WW");
  }
  if (!layout.baseline.present() && !(layout.antenna1.present() && layout.antenna2.present())) {
    reject_header(file, "it has neither a BASELINE parameter nor ANTENNA1 and ANTENNA2");
  }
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
  constexpr int lowest_code = -8;
  constexpr auto names = std::to_array<std::string_view>(
      {"YX", "XY", "YY", "XX", "LR", "RL", "LL", "RR", "?", "I", "Q", "U", "V"});
  std::vector<std::string> result;
  for (int i = 0; i < stokes.length; ++i) {
    const double index = std::round(stokes.value_at(i)) - lowest_code;
    result.emplace_back(index >= 0 && index < names.size() ? names[static_cast<int>(index)] : "?");
  }
  return result;
}

GroupLayout read_group_layout(FitsReader& file) {
  check_is_uvfits(file);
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
  read_axes(file, layout);
  read_parameters(file, layout);
  // Before the terms are added, so that the day's digits do not crowd out its fraction.
  if (layout.date.present()) layout.date.zero -= modified_julian_origin;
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

}  // namespace uvsplat
