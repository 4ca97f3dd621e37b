#include "jobs/compare/cases.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <random>

#include <fmt/core.h>

namespace uvsplat::compare {
namespace {

constexpr std::size_t chunk_samples = 1 << 18;

struct Row {
  const SampleChunk* chunk;
  std::size_t index;
};

SampleChunk gather_rows(std::span<const Row> rows) {
  SampleChunk target{rows.front().chunk->frequency_hz};
  target.resize_rows(rows.size());
  const std::size_t channels = target.channels();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto [source, row] = rows[i];
    target.uvw_m[i] = source->uvw_m[row];
    target.time_s[i] = source->time_s[row];
    target.antenna1[i] = source->antenna1[row];
    target.antenna2[i] = source->antenna2[row];
    std::copy_n(&source->value[row * channels], channels, &target.value[i * channels]);
    std::copy_n(&source->weight[row * channels], channels, &target.weight[i * channels]);
  }
  return target;
}

void add_sweep(std::vector<Case>& cases, const Case& base, const std::string& sweep) {
  const auto add = [&](std::string setting) -> Case& {
    Case& added = cases.emplace_back(base);
    added.sweep = sweep;
    added.setting = std::move(setting);
    return added;
  };
  if (sweep == "epsilon") {
    for (const double epsilon : {1e-2, 1e-3, 1e-4, 1e-5}) {
      if (epsilon != base.epsilon) add(fmt::format("{:.0e}", epsilon)).epsilon = epsilon;
    }
  } else if (sweep == "support" && base.projects) {
    for (const int width : {16, 32, 64, 128}) {
      Case& added = add(std::to_string(width));
      added.tables.width = width;
      // Each has about as many taps as the first.
      added.row_share = std::pow(16.0 / width, 2);
    }
  } else if (sweep == "support") {
    for (const int support : {4, 8, 12}) {
      KernelRequest& kernel = add(std::to_string(support)).kernel;
      kernel.support = support;
      if (kernel.padding == 0) kernel.padding = 2;
    }
  } else if (sweep == "size") {
    for (const double factor : {0.5, 2.0}) {
      const auto scaled = [&](int side) {
        return std::clamp(static_cast<int>(side * factor), 1, max_image_side);
      };
      const ImageGeometry geometry{scaled(base.geometry.width), scaled(base.geometry.height),
                                   base.geometry.scale_rad};
      add(std::to_string(geometry.width)).geometry = geometry;
    }
  } else if (sweep == "samples") {
    for (const int divisor : {16, 4}) add(fmt::format("1/{}", divisor)).row_share = 1.0 / divisor;
  } else {
    add("by baseline").order = RowOrder::by_baseline;
    add("shuffled").order = RowOrder::shuffled;
  }
}

}  // namespace

std::vector<Case> make_cases(const Case& base, std::span<const std::string> sweeps) {
  std::vector<Case> cases{base};
  for (const std::string_view sweep : sweep_names) {
    if (std::ranges::count(sweeps, sweep) > 0) add_sweep(cases, base, std::string(sweep));
  }
  return cases;
}

SampleSet rearranged(const SampleSet& samples, double share, RowOrder order) {
  std::map<std::vector<double>, std::vector<Row>> bands;
  for (const SampleChunk& chunk : samples) {
    std::vector<Row>& rows = bands[chunk.frequency_hz];
    for (std::size_t row = 0; row < chunk.rows(); ++row) {
      const auto weights =
          std::span(chunk.weight).subspan(row * chunk.channels(), chunk.channels());
      if (std::ranges::max(weights) > 0) rows.push_back({&chunk, row});
    }
  }
  SampleSet result;
  std::mt19937 random(0);
  for (auto& [frequencies, rows] : bands) {
    rows.resize(static_cast<std::size_t>(std::ceil(share * static_cast<double>(rows.size()))));
    if (order == RowOrder::shuffled) std::ranges::shuffle(rows, random);
    if (order == RowOrder::by_baseline) {
      std::ranges::sort(rows, {}, [](const Row& row) {
        return std::tuple(row.chunk->antenna1[row.index], row.chunk->antenna2[row.index], row.chunk,
                          row.index);
      });
    }
    const std::size_t step = std::max<std::size_t>(chunk_samples / frequencies.size(), 1);
    for (std::size_t first = 0; first < rows.size(); first += step) {
      result.push_back(
          gather_rows(std::span(rows).subspan(first, std::min(step, rows.size() - first))));
    }
  }
  return result;
}

}  // namespace uvsplat::compare
