#include "engine/io/band_checks.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace uvsplat {
namespace {

Product first_lacking(const Setup& setup, const Selection& selection) {
  return *std::ranges::find_if(selection.products, [&](Product product) {
    return !find_hands(setup.correlations, product);
  });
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
    return fmt::format("{}; use data with {}, or choose another --pol",
                       describe_setup_without_hands(setup, selection),
                       describe_needed(first_lacking(setup, selection)));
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
  std::vector<std::string> notices;
  Cells cells;
  for (const ReadBand& band : plan.bands) {
    if (band.rows.live_rows == 0) continue;
    for (const std::uint64_t row : {band.rows.first_live_row, band.rows.last_live_row}) {
      input.dataset().read_cells({&row, 1}, band.request, cells);
      std::ranges::move(input.dataset().notices(row), std::back_inserter(notices));
    }
    const Hands hands = band.request.products.front();
    const std::string& hand = input.setups().at(band.setup).correlations[hands.first];
    if (selection.products.front() == Product::i && hands.single() && hand != "I") {
      notices.push_back(fmt::format("{} is the only parallel hand, and stands for Stokes I", hand));
    }
  }
  return notices;
}

}  // namespace uvsplat
