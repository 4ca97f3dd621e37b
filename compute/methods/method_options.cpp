#include "compute/methods/method_options.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

constexpr auto w_names = std::to_array<WMethodName>({
    {WMethod::automatic, "auto", "the quickest that meets the epsilon"},
    {WMethod::none, "none", "leave the w-term out, and say what that costs"},
    {WMethod::stacking, "stacking", "a few planes of constant w"},
    {WMethod::projection, "projection", "a kernel for each w (default epsilon: 1e-3)"},
    {WMethod::snapshots, "snapshots", "a tilted plane for each span of time"},
    {WMethod::idg, "idg", "image-domain gridding, by direct sums onto subgrids"},
});
constexpr auto beam_names = std::to_array<std::string_view>({"auto", "projection", "image"});

}  // namespace

std::span<const WMethodName> w_method_names() {
  return w_names;
}

std::string_view name_of(WMethod method) {
  return std::ranges::find(w_names, method, &WMethodName::method)->name;
}

std::string_view name_of(BeamMethod method) {
  return beam_names.at(static_cast<std::size_t>(method));
}

WMethod parse_w_method(std::string_view text) {
  for (const WMethodName& entry : w_names) {
    if (entry.name == lower_case(text)) return entry.method;
  }
  throw UsageError(fmt::format("'{}' is not auto, none, stacking, projection, snapshots or idg",
                               printable(text)));
}

BeamMethod parse_beam_method(std::string_view text) {
  for (const BeamMethod method :
       {BeamMethod::automatic, BeamMethod::projection, BeamMethod::image}) {
    if (name_of(method) == lower_case(text)) return method;
  }
  throw UsageError(fmt::format("'{}' is not auto, projection or image", printable(text)));
}

}  // namespace uvsplat
