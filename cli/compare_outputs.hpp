#pragma once

#include <span>
#include <string>
#include <vector>

#include "jobs/compare/comparison.hpp"

namespace uvsplat::cli {

using Row = std::vector<std::string>;

/// A case in a line, such as "demo, support 8: 336960 samples, 512 x 512 pixels, epsilon 1e-04".
std::string case_title(std::span<const compare::Timing> timings);
/// The columns that the terminal and the page share. A timing that did not run has two cells.
Row table_headings();
Row table_row(const compare::Timing& timing);
std::string table_key(const compare::Comparison& comparison);

std::string terminal_table(std::span<const compare::Timing> timings);
std::string comparison_json(const compare::Comparison& comparison, const std::string& command);
std::string comparison_csv(const compare::Comparison& comparison);
std::string comparison_page(const compare::Comparison& comparison, const std::string& command);

}  // namespace uvsplat::cli
