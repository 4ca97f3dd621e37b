#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

// These read an option's text, and throw UsageError.

double to_number(std::string_view text);
int to_integer(std::string_view text);
int to_count(std::string_view text);
double to_positive_angle(std::string_view text);
double to_memory(std::string_view text);
/// Its words, which spaces or commas separate; there must be from `min` to `max`.
std::vector<std::string> to_words(std::string_view text, std::size_t min, std::size_t max);

// These write one word that reads back to the last bit.

std::string number_text(double number);
std::string angle_text(double radians);
std::string flux_text(double janskys);
std::string memory_text(double bytes);

}  // namespace uvsplat
