#include "engine/formats/arrays/cfl.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "engine/core/text.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/text/text_file.hpp"

namespace uvsplat {

ArrayShape parse_cfl_header(std::string_view bytes, std::string_view name) {
  ArrayShape dimensions;
  bool within = false;
  for (const std::string& whole : split_lines(bytes)) {
    const std::string_view line = trimmed(whole);
    if (line.starts_with('#')) {
      const std::string section = lower_case(trimmed(line.substr(1)));
      if (section == "data")
        reject_input(name, "it keeps its numbers in another file; copy it with 'bart copy'");
      within = section == "dimensions" || (within && dimensions.empty());
    } else if (within && dimensions.empty()) {
      for (const std::string& word : split_words(line, " \t\v\f"))
        dimensions.push_back(parse_side(word, name));
    }
  }
  if (dimensions.empty()) {
    utf8_lines(bytes, name);  // Names the encoding, if that is the cause.
    reject_input(name,
                 "it has no line of sizes after '# Dimensions', so it is not a BART header; check "
                 "the name");
  }
  dimensions.resize(std::max(dimensions.size(), bart_dimensions), 1);
  return dimensions;
}

NumberArray parse_cfl(const ArrayShape& dimensions, std::string bytes, std::string_view name) {
  return {{dimensions.rbegin(), dimensions.rend()}, {}, std::move(bytes), name};
}

std::string encode_cfl_header(ArrayShape dimensions) {
  dimensions.resize(bart_dimensions, 1);
  return fmt::format("# Dimensions\n{}\n", fmt::join(dimensions, " "));
}

}  // namespace uvsplat
