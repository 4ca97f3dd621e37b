#include "jobs/predict/kept_stokes.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include <fmt/format.h>

#include "engine/formats/input_file.hpp"

namespace uvsplat {
namespace {

constexpr int stokes_count = 4;
constexpr unsigned stokes_i = 1;
constexpr unsigned all_stokes = 15;
constexpr std::size_t max_correlations = 31;

bool has_bit(unsigned bits, std::size_t index) {
  return ((bits >> index) & 1) != 0;
}

Complex share_of(int stokes, std::string_view correlation) {
  ModelPlane plane;
  plane.plane.product = static_cast<Product>(stokes);
  return plane.share_in(correlation);
}

/// A bit for each Stokes parameter that is in a correlation.
unsigned stokes_in(std::string_view correlation) {
  unsigned bits = 0;
  for (int stokes = 0; stokes < stokes_count; ++stokes) {
    if (share_of(stokes, correlation) != Complex()) bits |= 1U << stokes;
  }
  return bits;
}

unsigned replaced_stokes(std::span<const std::string> correlations, const ModelPlanes& model,
                         KeptStokes kept) {
  unsigned bits = 0;
  for (const ModelPlane& plane : model.planes) bits |= 1U << static_cast<int>(plane.plane.product);
  if (kept != KeptStokes::as_wsclean)
    return kept == KeptStokes::none || (bits & stokes_i) != 0 ? all_stokes : bits;
  for (const std::string& name : correlations) {
    const unsigned pair = stokes_in(name);
    if (pair != 0 && has_bit(bits, std::countr_zero(pair))) bits |= pair;
  }
  return bits;
}

/// Adds the projection of a sample onto one parameter. Gives false if only one hand holds that.
bool keep(int stokes, std::span<const std::string> correlations, std::vector<float>& kept) {
  std::vector<Complex> shares;
  for (const std::string& name : correlations) shares.push_back(share_of(stokes, name));
  kept.resize(shares.size() * shares.size());
  auto entry = kept.begin();
  for (const Complex to : shares) {
    for (const Complex from : shares) *entry++ += (to * std::conj(from)).real() / 2;
  }
  return std::ssize(shares) - std::ranges::count(shares, Complex()) == 2;
}

}  // namespace

CellRecipe plan_cells(const std::filesystem::path& input,
                      const std::vector<std::string>& correlations, const ModelPlanes& model,
                      KeptStokes kept) {
  const bool of_stokes = is_stokes(model.planes.front().plane.product);
  const unsigned replaced = of_stokes ? replaced_stokes(correlations, model, kept) : all_stokes;
  CellRecipe recipe{.replaced_stokes = static_cast<int>(replaced)};
  for (std::size_t i = 0; i < std::min(correlations.size(), max_correlations); ++i) {
    const unsigned held = stokes_in(correlations[i]);
    const auto is_in_it = [&](const ModelPlane& plane) {
      return plane.share_in(correlations[i]) != Complex();
    };
    if (of_stokes ? (held & replaced) == 0 : std::ranges::none_of(model.planes, is_in_it)) continue;
    recipe.correlations |= 1 << i;
    recipe.kept_stokes |= static_cast<int>(held & ~replaced);
  }
  for (int stokes = 0; stokes < stokes_count; ++stokes) {
    if (!has_bit(recipe.kept_stokes, stokes) || keep(stokes, correlations, recipe.kept)) continue;
    reject_input(input,
                 fmt::format("has only {}, so the Stokes {} in its model column cannot be kept "
                             "apart from this model; give a model of that as well",
                             fmt::join(correlations, " "), name_of(static_cast<Product>(stokes))));
  }
  return recipe;
}

}  // namespace uvsplat
