#pragma once

#include <string>
#include <string_view>

namespace uvsplat {

/// Text that cannot steer a terminal. Control codes but tabs and newlines, and bytes that are not
/// UTF-8, are spelt in octal, like \033. Letters of any script stay.
std::string without_control_codes(std::string_view text);

}  // namespace uvsplat
