#include "engine/formats/datasets/band_checks.hpp"

#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "engine/formats/datasets/conventions.hpp"
#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

Product first_lacking(const Setup& setup, const Selection& selection) {
  return *std::ranges::find_if(selection.products, [&](Product product) {
    return !find_hands(setup.correlations, product);
  });
}

std::vector<std::string> check_calibration(Input& input, const Selection& selection) {
  const std::string tables = input.dataset().unapplied_calibration();
  if (tables.empty()) return {};
  if (selection.ignore_calibration_tables)
    return {
        fmt::format("Ignoring the calibration tables of {} ({})", input.path().string(), tables)};
  reject_input(input.path(),
               fmt::format("its tables hold calibration that was never applied ({}); apply it with "
                           "AIPS's SPLIT or SPLAT and export the data again, or add "
                           "--ignore-calibration-tables to take the data as they are",
                           tables));
}

void note_single_hands(const ReadBand& band, const Selection& selection,
                       std::vector<std::string>& notices) {
  for (std::size_t i = 0; i < selection.products.size(); ++i) {
    const Product product = selection.products[i];
    const auto& [hands, lone] = band.products[i];
    const std::string& hand = band.request.labels[hands.first];
    if (product == Product::i && hands.single() && hand != "I")
      notices.push_back(fmt::format("{} is the only parallel hand, and stands for Stokes I", hand));
    if (product == Product::xy && hands.single())
      notices.push_back(fmt::format("{} is the only cross hand, and is imaged alone", hand));
    if (is_imaginary(product)) continue;
    std::map<std::string, std::set<int>> windows;
    for (const auto& [window, own] : lone) windows[band.request.labels[own.first]].insert(window);
    for (const auto& [observed, numbers] : windows) {
      notices.push_back(
          fmt::format("Only {} was observed in window{} {}, and {}", observed,
                      numbers.size() > 1 ? "s" : "", fmt::join(numbers, ", "),
                      product == Product::i ? "stands for Stokes I" : "is imaged alone"));
    }
  }
}

}  // namespace

std::string describe_setup_without_hands(const Setup& setup, const Selection& selection) {
  const Product product = first_lacking(setup, selection);
  return fmt::format("window {} has only {}, which cannot give {}{}", setup.channels.front().window,
                     fmt::join(setup.correlations, " "), is_stokes(product) ? "Stokes " : "",
                     name_of(product));
}

std::string why_nothing_is_selected(const Input& input, const ReadPlan& plan,
                                    const Selection& selection) {
  if (!plan.setups_without_hands.empty()) {
    const Setup& setup = input.setups().at(plan.setups_without_hands.front());
    const std::optional<Product> held = first_product_of(setup.correlations);
    return fmt::format(
        "{}; use data with {}{}", describe_setup_without_hands(setup, selection),
        describe_needed(first_lacking(setup, selection)),
        held ? fmt::format(", or choose another --pol, such as --pol {}", name_of(*held)) : "");
  }
  if (input.census().groups.empty()) {
    return fmt::format("--interval starts after the last of its {0} time steps; stay within 0 {0}",
                       input.time_steps());
  }
  return "no row is in the selected field, windows, channels and time steps at once; widen the "
         "selection (uvsplat info shows what there is)";
}

std::vector<std::string> inspect_bands(Input& input, const ReadPlan& plan,
                                       const Selection& selection) {
  std::vector<std::string> notices = check_calibration(input, selection);
  VisBlock cells;
  for (const ReadBand& band : plan.bands) {
    if (band.rows.live_rows == 0) continue;
    for (const std::uint64_t row : {band.rows.first_live_row, band.rows.last_live_row}) {
      input.dataset().read_cells({&row, 1}, band.request, cells);
      if (band.request.subtract_model) input.dataset().subtract_model(band.request, cells);
      std::ranges::move(input.dataset().notices(row), std::back_inserter(notices));
    }
    note_single_hands(band, selection, notices);
  }
  for (const std::string& notice : input.dataset().conventions().notices())
    notices.push_back(fmt::format("{}: {}", input.path().string(), notice));
  return notices;
}

}  // namespace uvsplat
