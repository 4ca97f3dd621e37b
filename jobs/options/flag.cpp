#include "jobs/options/flag.hpp"

#include <algorithm>
#include <numeric>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"

namespace uvsplat {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)});
      diagonal = std::exchange(row[j], best);
    }
  }
  return row.back();
}

}  // namespace

const Flag* find_flag(std::span<const FlagGroup> groups, std::string_view name) {
  for (const FlagGroup& group : groups) {
    const auto found = std::ranges::find(group.flags, name, &Flag::name);
    if (found != group.flags.end()) return &*found;
  }
  return nullptr;
}

const Flag* nearest_flag(std::span<const FlagGroup> groups, std::string_view name) {
  const Flag* nearest = nullptr;
  std::size_t min_distance = std::min<std::size_t>(3, name.size());
  for (const FlagGroup& group : groups) {
    for (const Flag& flag : group.flags) {
      if (name.size() >= flag.name.size() + min_distance) continue;
      const std::size_t distance = edit_distance(name, flag.name);
      if (distance < min_distance) nearest = &flag;
      min_distance = std::min(min_distance, distance);
    }
  }
  return nearest;
}

std::string unknown_option(std::span<const FlagGroup> groups, std::string_view command,
                           std::string_view typed) {
  const Flag* nearest = nearest_flag(
      groups, lower_case(typed.substr(std::min(typed.find_first_not_of('-'), typed.size()))));
  return fmt::format("unknown option '{}'; {}", printable(typed),
                     nearest ? fmt::format("did you mean --{}?", nearest->name)
                             : fmt::format("see 'uvsplat {} --help'", command));
}

void set_flag(const Flag& flag, const std::string& text, std::string_view where) {
  try {
    flag.access.parse(text);
  } catch (const UsageError& error) {
    throw UsageError(fmt::format("{}--{} {}: {}", where, flag.name, flag.value, error.what()));
  }
}

std::vector<PrintedFlag> changed_flags(std::span<const FlagGroup> groups,
                                       std::span<const FlagGroup> defaults,
                                       std::initializer_list<std::string_view> always) {
  std::vector<PrintedFlag> changed;
  for (const FlagGroup& group : groups) {
    for (const Flag& flag : group.flags) {
      const std::optional<std::string> text = flag.access.print();
      if (text && (std::ranges::count(always, flag.name) > 0 ||
                   text != find_flag(defaults, flag.name)->access.print()))
        changed.push_back({&flag, *text});
    }
  }
  return changed;
}

decltype(Flag::takes) numbers_up_to(std::size_t max) {
  return [max](const std::vector<std::string>& so_far, std::string_view next) {
    return so_far.size() < max && parse_number(next).has_value();
  };
}

decltype(Flag::takes) words_up_to(std::size_t max) {
  return [max](const std::vector<std::string>& so_far, std::string_view /*next*/) {
    return so_far.size() < max && so_far.front().find_first_of(" ,") == std::string::npos;
  };
}

Access printed_if(std::function<bool()> condition, Access access) {
  access.print = [condition = std::move(condition), print = std::move(access.print)] {
    return condition() ? print() : std::nullopt;
  };
  return access;
}

}  // namespace uvsplat
