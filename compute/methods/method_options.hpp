#pragma once

#include <span>
#include <string_view>

namespace uvsplat {

enum class WMethod { automatic, none, stacking, projection, snapshots, idg };

/// How primary beams are applied.
enum class BeamMethod {
  automatic,
  projection,  ///< In the convolution functions, or in the subgrids of image-domain gridding.
  image,       ///< By an image for each pattern.
};

struct MethodOptions {
  WMethod w = WMethod::automatic;
  BeamMethod beam = BeamMethod::automatic;
  double kernel_memory_bytes = 0;  ///< 0 for a share of the device's memory.

  bool operator==(const MethodOptions&) const = default;
};

struct WMethodName {
  WMethod method;
  std::string_view name;
  std::string_view description;
};

/// The first is the default.
std::span<const WMethodName> w_method_names();
std::string_view name_of(WMethod method);
std::string_view name_of(BeamMethod method);

// These throw a UsageError that lists the names.
WMethod parse_w_method(std::string_view text);
BeamMethod parse_beam_method(std::string_view text);

/// Where no epsilon is given.
inline double default_epsilon(WMethod method) {
  return method == WMethod::projection ? 1e-3 : 1e-4;
}

}  // namespace uvsplat
