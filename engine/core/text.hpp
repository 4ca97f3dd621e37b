#pragma once

#include <concepts>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string_view trimmed(std::string_view text);
/// What lies between runs of the characters in `gaps`.
std::vector<std::string> split_words(std::string_view text, std::string_view gaps);

/// The finite number that is the whole of `text`, whatever the locale.
std::optional<double> parse_number(std::string_view text);

/// Text from a file, made safe for a terminal or a FITS card: anything but printable ASCII is '?'.
std::string printable(std::string_view text);

/// "1 plane" or "3 planes", for a noun whose plural adds an s.
std::string counted(std::integral auto count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

/// The word as a POSIX shell must be given it: in single quotes, unless it is plain.
std::string shell_quoted(std::string_view word);

}  // namespace uvsplat
