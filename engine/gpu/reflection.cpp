#include "engine/gpu/reflection.hpp"

#include <map>
#include <set>
#include <span>

namespace uvsplat::gpu {

std::uint32_t written_bindings(std::string_view spirv) {
  // From the SPIR-V specification. Decorations come before types, and those before variables.
  constexpr std::size_t header_words = 5;
  constexpr std::uint32_t op_type_struct = 30, op_type_pointer = 32, op_function = 54;
  constexpr std::uint32_t op_variable = 59, op_decorate = 71, op_member_decorate = 72;
  constexpr std::uint32_t non_writable = 24, binding = 33;

  const std::span words(reinterpret_cast<const std::uint32_t*>(spirv.data()), spirv.size() / 4);
  std::map<std::uint32_t, std::uint32_t> bindings;
  std::map<std::uint32_t, std::set<std::uint32_t>> read_only_members;
  std::set<std::uint32_t> read_only;
  std::uint32_t written = 0;
  for (std::size_t at = header_words; at < words.size(); at += words[at] >> 16) {
    const std::uint32_t opcode = words[at] & 0xffff;
    const auto operands = words.subspan(at + 1, (words[at] >> 16) - 1);
    if (opcode == op_function) break;
    if (opcode == op_decorate && operands[1] == binding) {
      bindings[operands[0]] = operands[2];
    } else if (opcode == op_member_decorate && operands[2] == non_writable) {
      read_only_members[operands[0]].insert(operands[1]);
    } else if ((opcode == op_decorate && operands[1] == non_writable) ||
               (opcode == op_type_struct &&
                read_only_members[operands[0]].size() == operands.size() - 1) ||
               (opcode == op_type_pointer && read_only.contains(operands[2]))) {
      read_only.insert(operands[0]);
    } else if (opcode == op_variable && bindings.contains(operands[1]) &&
               !read_only.contains(operands[0]) && !read_only.contains(operands[1])) {
      written |= 1U << bindings[operands[1]];
    }
  }
  return written;
}

}  // namespace uvsplat::gpu
