#include "engine/ops/kernels/kernel_request.hpp"

#include <algorithm>
#include <array>
#include <string>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

constexpr auto lookup_names =
    std::to_array<std::string_view>({"native", "nearest", "linear", "analytic"});

/// Other spellings that people know the kernels by.
constexpr auto synonyms = std::to_array<std::pair<std::string_view, KernelShape>>(
    {{"semicircle", KernelShape::semicircle},
     {"kb", KernelShape::kaiser_bessel},
     {"pswf", KernelShape::spheroidal},
     {"prolate-spheroidal", KernelShape::spheroidal},
     {"gjinc", KernelShape::gaussian_jinc}});

}  // namespace

void validate(const KernelRequest& request) {
  if (request.support < 0 || request.support > max_support) {
    throw UsageError(fmt::format("--support must be from 1 to {} cells", max_support));
  }
  const bool in_range = request.padding >= 1 && request.padding <= max_padding;
  if (request.padding != 0 && !in_range) {
    throw UsageError(fmt::format("--padding must be from 1 to {:g}", max_padding));
  }
  if (request.oversampling < 0 || request.oversampling > max_oversampling) {
    throw UsageError(
        fmt::format("--oversampling must be from 1 to {} entries a cell", max_oversampling));
  }
  if (request.oversampling > 0 && request.lookup == KernelLookup::analytic) {
    throw UsageError("--kernel-lookup analytic has no table; leave out --oversampling");
  }
}

KernelShape parse_kernel_shape(std::string_view text) {
  const std::string wanted = lower_case(text);
  for (const auto& [name, shape] : synonyms) {
    if (name == wanted) return shape;
  }
  std::string choices;
  for (const KernelName& kernel : kernel_names()) {
    if (kernel.name == wanted) return kernel.shape;
    choices += fmt::format("{}{}", choices.empty() ? "" : ", ", kernel.name);
  }
  throw UsageError(
      fmt::format("there is no kernel '{}'; choose from {}", printable(text), choices));
}

KernelLookup parse_kernel_lookup(std::string_view text) {
  const auto* found = std::find(lookup_names.begin() + 1, lookup_names.end(), lower_case(text));
  if (found != lookup_names.end()) return static_cast<KernelLookup>(found - lookup_names.begin());
  throw UsageError(fmt::format("'{}' is not nearest, linear or analytic", printable(text)));
}

std::string_view name_of(KernelLookup lookup) {
  return lookup_names.at(static_cast<std::size_t>(lookup));
}

}  // namespace uvsplat
