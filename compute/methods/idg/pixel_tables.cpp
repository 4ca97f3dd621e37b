#include "compute/methods/idg/pixel_tables.hpp"

#include <algorithm>
#include <cmath>

#include "engine/core/parallel.hpp"

namespace uvsplat::idg {
namespace {

/// Each pixel's place along an axis, from the most negative, for a field of this size.
std::vector<double> places_across(int side, double size) {
  std::vector<double> places(side);
  for (int i = 0; i < side; ++i) places[i] = ((i + 0.5) / side - 0.5) * size;
  return places;
}

/// Puts value(place along u, place along v) in a table's order.
template <class Source>
void arrange(int side, Mirrors mirrors, float* table, Source&& value) {
  const int half = side / 2;
  for (int quad = 0; quad < half * half; ++quad) {
    for (int mirror = 0; mirror < 4; ++mirror) {
      const int x = (mirror & 1) != 0 ? half - 1 - quad / half : half + quad / half;
      const int y = (mirror & 2) != 0 ? half - 1 - quad % half : half + quad % half;
      table[mirrors == Mirrors::apart ? mirror * half * half + quad : 4 * quad + mirror] =
          static_cast<float>(value(x, y));
    }
  }
}

std::size_t screen_count(const OperatorRequest& request, const Plan& plan) {
  if (!request.screens) return 0;
  return static_cast<std::size_t>(plan.steps.times.size()) * plan.steps.frequencies.size() *
         request.screens->layout().antennas;
}

BulkVector<float> tabulate_screens(const OperatorRequest& request, const Plan& plan,
                                   Mirrors mirrors) {
  const int side = plan.side;
  const int parts = parts_per_screen(request);
  const int antennas = request.screens->layout().antennas;
  const ScreenFit::Weights x = plan.fit->weights(0, places_across(side, plan.grid.grid_width));
  const ScreenFit::Weights y = plan.fit->weights(1, places_across(side, plan.grid.grid_height));
  BulkVector<float> table(screen_count(request, plan) * parts * side * side);
  parallel_for(screen_count(request, plan), [&](std::size_t i) {
    const auto [step, antenna] = std::div(static_cast<int>(i), antennas);
    const auto [time, frequency] = std::div(step, plan.steps.frequencies.size());
    const int screen = request.screens->index(plan.steps.times.begin + time,
                                              plan.steps.frequencies.begin + frequency, antenna);
    for (int part = 0; part < parts; ++part) {
      const std::vector<double> values = plan.fit->evaluate(screen, part, x, y);
      arrange(side, mirrors, &table[(i * parts + part) * side * side],
              [&](int u, int v) { return values[u * side + v]; });
    }
  });
  return table;
}

/// Products may share their patterns.
std::size_t owner_of_patterns(const OperatorRequest& request, std::size_t product) {
  return std::ranges::find(request.beams, request.beams[product]) - request.beams.begin();
}

BulkVector<float> tabulate_patterns(const OperatorRequest& request, const Plan& plan,
                                    Mirrors mirrors) {
  const int side = plan.side;
  const std::size_t pixels = static_cast<std::size_t>(side) * side;
  const std::vector<double> l = places_across(side, plan.grid.cells_per_u());
  const std::vector<double> m = places_across(side, plan.grid.cells_per_v());
  BulkVector<float> table(first_pattern(request, request.beams.size()) * pixels);
  for (std::size_t product = 0; product < request.beams.size(); ++product) {
    if (owner_of_patterns(request, product) != product) continue;
    const std::size_t first = first_pattern(request, product);
    parallel_for(request.beams[product]->count(), [&](std::size_t pattern) {
      std::vector<float> values(pixels);
      request.beams[product]->evaluate(static_cast<int>(pattern), l, m, values);
      arrange(side, mirrors, &table[(first + pattern) * pixels],
              [&](int u, int v) { return values[v * side + u]; });
    });
  }
  return table;
}

}  // namespace

PixelTables::PixelTables(const OperatorRequest& request, const Plan& plan, Mirrors mirrors)
    : side(plan.side),
      screen_parts(parts_per_screen(request)),
      patterns(tabulate_patterns(request, plan, mirrors)) {
  if (request.screens) screens = tabulate_screens(request, plan, mirrors);
  const Taper window(plan.grid.kernel);
  const std::vector<double> places = places_across(side, 1);
  std::vector<double> heights(side);
  // The 1 / side is that of the subgrid's Fourier transform.
  for (int i = side / 2; i < side; ++i) heights[i] = window(places[i]) / side;
  for (int i = side / 2; i < side; ++i) {
    for (int j = side / 2; j < side; ++j) {
      const double l = places[i] * plan.grid.cells_per_u();
      const double m = places[j] * plan.grid.cells_per_v();
      along_u.push_back(static_cast<float>(places[i]));
      along_v.push_back(static_cast<float>(places[j]));
      along_w.push_back(static_cast<float>(n_minus_1(l * l + m * m)));
      taper.push_back(static_cast<float>(heights[i] * heights[j]));
    }
  }
}

int table_of_screen(const OperatorRequest& request, const Plan& plan, int antenna, double time_s,
                    double frequency_hz) {
  const ScreenLayout& layout = request.screens->layout();
  const int time = layout.times.nearest(time_s) - plan.steps.times.begin;
  const int frequency = layout.frequencies.nearest(frequency_hz) - plan.steps.frequencies.begin;
  return (time * plan.steps.frequencies.size() + frequency) * layout.antennas + antenna;
}

int first_pattern(const OperatorRequest& request, std::size_t product) {
  const std::size_t owner =
      product < request.beams.size() ? owner_of_patterns(request, product) : request.beams.size();
  int first = 0;
  for (std::size_t i = 0; i < owner; ++i) {
    if (owner_of_patterns(request, i) == i) first += request.beams[i]->count();
  }
  return first;
}

double screen_table_bytes(const OperatorRequest& request, const Plan& plan) {
  return static_cast<double>(screen_count(request, plan) * sizeof(float)) *
         parts_per_screen(request) * plan.side * plan.side;
}

double pattern_table_bytes(const OperatorRequest& request, const Plan& plan) {
  return 1.0 * sizeof(float) * first_pattern(request, request.beams.size()) * plan.side * plan.side;
}

}  // namespace uvsplat::idg
