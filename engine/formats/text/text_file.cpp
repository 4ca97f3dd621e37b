#include "engine/formats/text/text_file.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <fstream>
#include <system_error>
#include <utility>

#include <fmt/core.h>

#include "engine/core/control_codes.hpp"
#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t largest_file_bytes = std::size_t{256} << 20;

/// Why this is not plain UTF-8 text, and the cure; or nothing.
std::string encoding_fault(std::string_view text) {
  if (const std::string shown = without_control_codes(text); shown != text) {
    return fmt::format(
        "the byte 0x{:02X} is not UTF-8 text; save the file as plain text in UTF-8 ('CSV UTF-8' in "
        "a spreadsheet), with no control codes",
        static_cast<unsigned char>(*std::ranges::mismatch(text, shown).in1));
  }
  for (const std::string_view space : {"\u00a0", "\u2009", "\u200b", "\u202f", "\ufeff"}) {
    if (const std::size_t at = text.find(space); at != text.npos) {
      return fmt::format(
          "there is a no-break or invisible space at byte {}; remove it, or type a plain space",
          at + 1);
    }
  }
  return {};
}

/// A spreadsheet's #REF! or #N/A is a lost value, and must not pass for a comment.
bool starts_comment(std::string_view text) {
  constexpr std::array errors{"#N/A", "#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#NUM!", "#NULL!"};
  return text.starts_with('#') &&
         std::ranges::none_of(errors, [&](const char* error) { return text.starts_with(error); });
}

}  // namespace

std::string read_text_file(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  std::array<char, 65536> block{};
  while (file && bytes.size() <= largest_file_bytes) {
    file.read(block.data(), block.size());
    bytes.append(block.data(), file.gcount());
  }
  if (file.eof()) return bytes;
  const std::string cause =
      file ? fmt::format("it is over {} MiB, the limit for text", largest_file_bytes >> 20)
           : std::generic_category().message(errno);
  throw InputError(fmt::format("cannot read {}: {}; check the name", path.string(), cause));
}

std::vector<std::string> split_lines(std::string_view bytes) {
  std::vector<std::string> lines;
  while (!bytes.empty()) {
    // Files that were joined have a mark on later lines too.
    if (bytes.starts_with("\ufeff")) bytes.remove_prefix(3);
    lines.emplace_back(bytes.substr(0, bytes.find_first_of("\r\n")));
    bytes.remove_prefix(lines.back().size());
    if (!bytes.empty()) bytes.remove_prefix(bytes.starts_with("\r\n") ? 2 : 1);
  }
  return lines;
}

std::vector<std::string> utf8_lines(std::string_view bytes, std::string_view origin,
                                    std::initializer_list<std::string_view> before_file_names) {
  std::vector<std::string> lines = split_lines(bytes);
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::string_view text = lines[i];
    for (const std::string_view key : before_file_names) text = text.substr(0, text.find(key));
    if (const std::string fault = encoding_fault(text); !fault.empty())
      throw InputError(fmt::format("{}, line {}: {}", origin, i + 1, fault));
  }
  return lines;
}

void refuse_typography(std::string_view text, std::string_view origin, int line) {
  const std::string padded = fmt::format(" {} ", text);
  for (const std::string_view mark : {"−", "–", "—", "‑", "“", "”", "„", "‘"}) {
    for (std::size_t at = 0; (at = padded.find(mark, at + 1)) != padded.npos;) {
      // One that stands alone is prose, as in a title.
      if (padded[at - 1] == ' ' && padded[at + mark.size()] == ' ') continue;
      throw InputError(
          fmt::format("{}, line {}: {} is a typographic mark; type a plain - or \" in its place",
                      origin, line, mark));
    }
  }
}

std::string mask_quotes(std::string_view line) {
  std::string mask(line);
  const auto follows = [&](std::size_t at, std::string_view marks) {
    return at == 0 || marks.find(line[at - 1]) != marks.npos;
  };
  for (std::size_t i = 0; i < line.size(); ++i) {
    if (follows(i, " \t,;") && starts_comment(line.substr(i))) return mask.substr(0, i);
    if ((line[i] != '"' && line[i] != '\'') || !follows(i, " \t,;=:[$")) continue;
    std::size_t close = line.find(line[i], i + 1);
    while (close != line.npos && close + 1 < line.size() && line[close + 1] == line[i])
      close = line.find(line[i], close + 2);
    if (close == line.npos) continue;
    mask.replace(i, close - i + 1, close - i + 1, '_');
    i = close;
  }
  return mask;
}

std::vector<std::string> split_cells(std::string_view line, std::string_view mask,
                                     std::string_view separators) {
  const bool spaced = separators.find(' ') != separators.npos;
  std::vector<std::string> cells;
  for (std::size_t start = 0; start <= mask.size();) {
    const std::size_t end = std::min(mask.size(), mask.find_first_of(separators, start));
    const std::string_view cell = trimmed(line.substr(start, end - start));
    if (!spaced || !cell.empty()) cells.push_back(unquoted(cell));
    start = end + 1;
  }
  return cells;
}

std::string quoted_text(std::string_view text) {
  if (text.find_first_of("\"\t\n") == text.npos && !text.starts_with('[') &&
      encoding_fault(text).empty()) {
    return fmt::format("\"{}\"", text);
  }
  std::string escaped;
  for (const char byte : text) {
    const bool plain = byte >= ' ' && byte <= '~' && byte != '\\' && byte != '\'';
    escaped +=
        plain ? std::string(1, byte) : fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
  }
  return fmt::format("$'{}'", escaped);
}

std::string unquoted(std::string_view word) {
  const bool escaped = word.starts_with("$'");
  const std::string_view quoted = word.substr(escaped ? 1 : 0);
  if (quoted.size() < 2 || quoted.find_first_of("\"'") != 0 || !quoted.ends_with(quoted[0]))
    return std::string(word);
  std::string text;
  for (std::size_t at = 1; at + 1 < quoted.size(); ++at) {
    unsigned char code = 0;
    if (escaped && at + 4 < quoted.size() && quoted.substr(at).starts_with("\\x") &&
        std::from_chars(&quoted[at + 2], &quoted[at + 4], code, 16).ptr == &quoted[at + 4] &&
        code > 0) {
      text += static_cast<char>(code);
      at += 3;
    } else {
      text += quoted[at];
      if (quoted[at] == quoted[0] && quoted[at + 1] == quoted[0]) ++at;
    }
  }
  return text;
}

std::vector<Statement> read_statements(const std::filesystem::path& path, std::string_view format,
                                       std::initializer_list<std::string_view> before_file_names) {
  std::vector<Statement> statements;
  int number = 0;
  for (const std::string& line :
       utf8_lines(read_text_file(path), path.string(), before_file_names)) {
    std::string mask = mask_quotes(line);
    mask.resize(std::min(mask.size(), mask.find('#')));
    refuse_typography(mask, path.string(), ++number);
    Statement statement{fmt::format("{}, line {}", path.string(), number),
                        split_cells(line, mask, " \t,")};
    if (!statement.words.empty()) statements.push_back(std::move(statement));
  }
  const auto heading = statements.empty() ? std::vector<std::string>() : statements.front().words;
  if (heading.size() != 3 || lower_case(heading[0]) != "uvsplat" ||
      lower_case(heading[1]) != format) {
    throw InputError(
        fmt::format("{}: its first line is not 'uvsplat {} 1'; add that line, or check the name",
                    path.string(), format));
  }
  if (heading[2] != "1") {
    throw InputError(
        fmt::format("{}: it is in version {} of its format, and this program reads "
                    "version 1; update uvsplat",
                    path.string(), printable(heading[2])));
  }
  statements.erase(statements.begin());
  return statements;
}

}  // namespace uvsplat
