#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/core/text.hpp"

namespace uvsplat {

/// The rows of numbers in one of the tables of assets/beams.
inline std::vector<std::vector<double>> coefficient_rows(std::string_view table) {
  std::vector<std::vector<double>> rows;
  for (const std::string& line : split_words(table, "\n")) {
    if (line.starts_with('#')) continue;
    std::vector<double>& row = rows.emplace_back();
    for (const std::string& word : split_words(line, " "))
      row.push_back(parse_number(word).value_or(0));
  }
  return rows;
}

}  // namespace uvsplat
