#include "engine/formats/datasets/field_choice.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>
#include <utility>

#include <fmt/core.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/datasets/chunk_reader.hpp"
#include "engine/formats/datasets/lone_hands.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

std::string list_fields(Input& input, const std::vector<int>& fields) {
  constexpr std::size_t max_listed = 40;
  std::string text;
  for (std::size_t i = 0; i < std::min(fields.size(), max_listed); ++i) {
    const std::string name = input.dataset().field(fields[i]).name;
    text += fmt::format("{}{}", i == 0 ? "" : ", ", fields[i]);
    if (!name.empty()) text += fmt::format(" ({})", name);
  }
  if (fields.size() > max_listed) text += " and more, which uvsplat info lists";
  return text;
}

/// A number wins over a name, and a name in the same letter case over one in another.
std::vector<int> matching_fields(Input& input, const std::string& wanted) {
  const std::string_view name = trimmed(wanted);
  std::vector<int> exact;
  std::vector<int> loose;
  for (const int id : input.fields()) {
    if (parse_number(name) == id && name.find_first_not_of("0123456789") == name.npos) return {id};
    const std::string candidate = input.dataset().field(id).name;
    if (candidate == printable(name)) exact.push_back(id);
    if (lower_case(candidate) == lower_case(name)) loose.push_back(id);
  }
  if (exact.empty() && loose.empty()) {
    reject_input(input.path(), fmt::format("no row is in a field '{}'; choose --field from {}",
                                           printable(name), list_fields(input, input.fields())));
  }
  return exact.empty() ? loose : exact;
}

bool has_usable_sample(Input& input, const ReadPlan& plan, const RunContext& context) {
  constexpr std::size_t probe_samples = 4096;
  ChunkReader reader(input, plan, {}, probe_samples);
  while (reader.counts().kept == 0 && !reader.next().empty()) context.check_stop();
  return reader.counts().kept > 0;
}

/// Drops the plans that fail the test, while there is a choice to make.
template <class Test>
void prefer(std::vector<ReadPlan>& plans, Test&& passes) {
  if (plans.size() < 2) return;
  std::vector<ReadPlan> passed;
  std::ranges::copy_if(plans, std::back_inserter(passed), passes);
  // When all fail, one stays, so that reading it can tell why there is nothing to image.
  if (passed.empty()) passed.push_back(plans.front());
  plans = std::move(passed);
}

std::vector<ReadPlan> plan_usable(Input& input, const std::vector<int>& fields,
                                  const ChannelFilter& channels, const RunContext& context) {
  std::vector<ReadPlan> plans;
  for (const int field : fields) {
    if (input.census().groups.contains(field)) plans.push_back(plan_field(input, field, channels));
  }
  prefer(plans, [](const ReadPlan& plan) { return !plan.bands.empty(); });
  prefer(plans, [](const ReadPlan& plan) { return plan.has_live_rows(); });
  // A prediction looks at samples only to choose the field that imaging would.
  std::vector<Product> products = channels.selection().products;
  if (products.empty() && plans.size() > 1) products = {Product::i};
  for (ReadPlan& plan : plans) find_lone_hands(input, plan, products, context);
  prefer(plans, [&](const ReadPlan& plan) { return has_usable_sample(input, plan, context); });
  for (ReadPlan& plan : plans) {
    for (ReadBand& band : plan.bands) {
      if (channels.selection().hand_difference)
        band.products.push_back(band.products.front().as_difference());
    }
  }
  if (plans.empty()) plans.emplace_back();
  return plans;
}

/// The two ends of such as "3~7", as CASA writes a range.
std::optional<std::pair<double, double>> as_range(std::string_view text) {
  const std::size_t mark = text.find('~');
  if (mark == text.npos) return {};
  const auto first = parse_number(trimmed(text.substr(0, mark)));
  const auto last = parse_number(trimmed(text.substr(mark + 1)));
  if (!first || !last) return {};
  return std::pair(*first, *last);
}

std::vector<int> listed_fields(Input& input, const std::string& wanted) {
  if (lower_case(trimmed(wanted)) == "all") return input.fields();
  std::set<int> fields;
  std::istringstream list(wanted);
  for (std::string item; std::getline(list, item, ',');) {
    if (const auto range = as_range(item)) {
      for (const int id : input.fields()) {
        if (id >= range->first && id <= range->second) fields.insert(id);
      }
    } else if (!trimmed(item).empty()) {
      for (const int id : matching_fields(input, item)) fields.insert(id);
    }
  }
  if (fields.empty()) {
    reject_input(input.path(), fmt::format("no row is in the fields '{}'; choose --field from {}",
                                           printable(wanted), list_fields(input, input.fields())));
  }
  return {fields.begin(), fields.end()};
}

}  // namespace

bool names_several_fields(std::string_view wanted) {
  return lower_case(trimmed(wanted)) == "all" || wanted.find(',') != wanted.npos ||
         as_range(wanted);
}

std::vector<ReadPlan> plan_fields(Input& input, const ChannelFilter& channels,
                                  const RunContext& context) {
  const std::string& wanted = channels.selection().field;
  if (channels.selection().mosaic || channels.selection().joins_fields)
    return plan_usable(input, listed_fields(input, wanted), channels, context);
  std::vector<ReadPlan> plans = plan_usable(
      input, wanted.empty() ? input.fields() : matching_fields(input, wanted), channels, context);
  if (plans.size() == 1) return plans;

  std::vector<int> fields(plans.size());
  std::ranges::transform(plans, fields.begin(), &ReadPlan::field);
  throw UsageError(fmt::format("{}: {} fields {}: {}; choose one by its number, like --field {}",
                               input.path().string(), fields.size(),
                               wanted.empty() ? "have data" : "have that name",
                               list_fields(input, fields), fields.front()));
}

}  // namespace uvsplat
