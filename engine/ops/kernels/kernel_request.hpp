#pragma once

#include <optional>
#include <string_view>

#include "engine/ops/kernels/kernel.hpp"

namespace uvsplat {

/// How a gridder finds the kernel's taps along u and v.
enum class KernelLookup {
  native,    ///< Its own fastest way that is as good as exact.
  nearest,   ///< The nearest entry of a table, with `oversampling` entries a cell.
  linear,    ///< Linear interpolation in such a table; by the texture unit, where there is one.
  analytic,  ///< The kernel's formula, for every tap.
};

inline constexpr int max_support = 16;
inline constexpr int max_oversampling = 1024;
inline constexpr double max_padding = 4;

/// What the user sets by hand. The planner chooses whatever is left at its default.
struct KernelRequest {
  std::optional<KernelShape> shape;
  int support = 0;
  double padding = 0;  ///< The grid gets the next size up that transforms well.
  KernelLookup lookup = KernelLookup::native;
  int oversampling = 0;  ///< Alone, it asks for a linear look-up.
  /// For the `gather` gridder: the most samples in a bin, or 0 for no cap. It changes no kernel.
  int bin_cap = 0;

  bool operator==(const KernelRequest&) const = default;
  bool by_hand() const { return *this != KernelRequest{.bin_cap = bin_cap}; }
};

// These throw a UsageError that names the option and what it takes.
void validate(const KernelRequest& request);
KernelShape parse_kernel_shape(std::string_view text);
KernelLookup parse_kernel_lookup(std::string_view text);

std::string_view name_of(KernelLookup lookup);

}  // namespace uvsplat
