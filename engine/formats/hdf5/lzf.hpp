#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace uvsplat::hdf5 {

/// Nothing if the stream is damaged. It grows less than a hundredfold.
std::optional<std::string> unpack_lzf(std::string_view packed);

}  // namespace uvsplat::hdf5
