#include "engine/core/text_file.hpp"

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

/// What word processors and Windows put in place of plain characters.
constexpr auto plain_forms = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"\ufeff", ""},
    {"\u200b", ""},
    {"\x1a", ""},
    {"\r\n", "\n"},
    {"\r", "\n"},
    {"\u00a0", " "},
    {"\u202f", " "},
    {"\u2212", "-"},
    {"\u2013", "-"},
    {"\u201c", "\""},
    {"\u201d", "\""},
    {"\u03bc", "u"},
    {"\u00b5", "u"},
});

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::string text;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const unsigned code = static_cast<unsigned char>(bytes[i + !big_endian]) << 8 |
                          static_cast<unsigned char>(bytes[i + big_endian]);
    const int extra_bytes = (code >= 0x80) + (code >= 0x800);
    text += static_cast<char>(std::array{0U, 0xc0U, 0xe0U}[extra_bytes] | code >> 6 * extra_bytes);
    for (int left = extra_bytes - 1; left >= 0; --left) {
      text += static_cast<char>(0x80 | (code >> 6 * left & 0x3f));
    }
  }
  return text;
}

std::string as_utf8(std::string_view bytes) {
  if (bytes.size() < 2) return std::string(bytes);
  if (bytes.starts_with("\xff\xfe") || bytes[1] == '\0') return from_utf16(bytes, false);
  if (bytes.starts_with("\xfe\xff") || bytes[0] == '\0') return from_utf16(bytes, true);
  return std::string(bytes);
}

std::string in_plain_forms(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const auto* form = text[0] >= ' ' && text[0] <= '~'
                           ? plain_forms.end()
                           : std::ranges::find_if(plain_forms, [&](const auto& pair) {
                               return text.starts_with(pair.first);
                             });
    plain += form == plain_forms.end() ? text.substr(0, 1) : form->second;
    text.remove_prefix(form == plain_forms.end() ? 1 : form->first.size());
  }
  return plain;
}

std::vector<std::string> words_before_comment(std::string_view line) {
  std::vector<std::string> words;
  bool quoted = false;
  bool in_word = false;
  while (!line.empty()) {
    if (auto escaped = in_word ? std::nullopt : take_escaped_text(line)) {
      words.push_back(std::move(*escaped));
      continue;
    }
    const char letter = line.front();
    line.remove_prefix(1);
    if (!quoted && letter == '#') break;
    const bool parts = !quoted && (letter == ' ' || letter == '\t' || letter == ',');
    if (!parts && !in_word) words.emplace_back();
    in_word = !parts;
    if (letter == '"') {
      quoted = !quoted;
    } else if (in_word) {
      words.back() += letter;
    }
  }
  return words;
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

std::vector<std::string> decode_lines(std::string_view bytes) {
  const std::string text = in_plain_forms(as_utf8(bytes));
  std::vector<std::string> lines;
  for (std::size_t start = 0; start < text.size();) {
    const std::size_t end = std::min(text.size(), text.find('\n', start));
    lines.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return lines;
}

std::string quoted_text(std::string_view text) {
  if (text.find_first_of("\"\t\n") == text.npos && !text.starts_with('[') &&
      in_plain_forms(text) == text && without_control_codes(text) == text) {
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

std::optional<std::string> take_escaped_text(std::string_view& line) {
  const std::size_t end = line.starts_with("$'") ? line.find('\'', 2) : line.npos;
  if (end == line.npos) return {};
  std::string text;
  for (std::size_t at = 2; at < end; ++at) {
    auto byte = static_cast<unsigned char>(line[at]);
    if (at + 4 <= end && line.substr(at).starts_with("\\x")) {
      unsigned char code = 0;
      if (std::from_chars(&line[at + 2], &line[at + 4], code, 16).ptr == &line[at + 4] &&
          code > 0) {
        byte = code;
        at += 3;
      }
    }
    text += static_cast<char>(byte);
  }
  line.remove_prefix(end + 1);
  return text;
}

std::vector<Statement> read_statements(const std::filesystem::path& path, std::string_view format) {
  std::vector<Statement> statements;
  int number = 0;
  for (const std::string& line : decode_lines(read_text_file(path))) {
    Statement statement{fmt::format("{}, line {}", path.string(), ++number),
                        words_before_comment(line)};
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
