#include "engine/clean/restore.hpp"

#include <algorithm>
#include <stdexcept>
#include <vector>

#include "engine/clean/restore_by_fft.hpp"
#include "engine/core/error.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/units.hpp"

namespace uvsplat {
namespace {

constexpr std::size_t rows_a_task = 32;

/// The beam's values along one row, inside its cut-off ellipse.
struct StampRow {
  int first_dx = 0;
  std::vector<float> values;
};

/// The beam, as far as it can reach within the image. The middle row is dy = 0.
std::vector<StampRow> make_stamp(const BeamShape& beam, const ImageGeometry& geometry) {
  const auto reach_y =
      static_cast<int>(std::min(beam.reach_y(beam_cutoff_exponent), geometry.height - 1.0));
  const auto within_image = [&](double dx) {
    return static_cast<int>(std::clamp<double>(dx, -geometry.width, geometry.width));
  };
  std::vector<StampRow> stamp(2 * reach_y + 1);
  parallel_blocks(stamp.size(), rows_a_task, [&](int begin, int end) {
    for (int i = begin; i < end; ++i) {
      const int dy = i - reach_y;
      const double ridge = -beam.xy * dy / beam.xx;
      const double half_width =
          std::sqrt(std::max(beam_cutoff_exponent - beam.exponent(ridge, dy), 0.0) / beam.xx);
      stamp[i].first_dx = within_image(std::ceil(ridge - half_width));
      const int last_dx = within_image(std::floor(ridge + half_width));
      for (int dx = stamp[i].first_dx; dx <= last_dx; ++dx) {
        stamp[i].values.push_back(static_cast<float>(std::exp(-beam.exponent(dx, dy))));
      }
    }
  });
  return stamp;
}

/// For each row, the columns that hold flux.
std::vector<std::vector<int>> find_components(const HostImage& model) {
  std::vector<std::vector<int>> columns(model.geometry.height);
  parallel_blocks(columns.size(), rows_a_task, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < model.geometry.width; ++x) {
        if (model.at(x, y) != 0) columns[y].push_back(x);
      }
    }
  });
  return columns;
}

void add_stamp_row(const StampRow& stamp, int centre_x, float flux, int width, float* row) {
  const int first_x = centre_x + stamp.first_dx;
  const int end = std::min(first_x + static_cast<int>(stamp.values.size()), width);
  for (int x = std::max(first_x, 0); x < end; ++x) row[x] += flux * stamp.values[x - first_x];
}

void restore_directly(const HostImage& model, const std::vector<std::vector<int>>& components,
                      const BeamShape& beam, HostImage& image) {
  const ImageGeometry& geometry = model.geometry;
  const std::vector<StampRow> stamp = make_stamp(beam, geometry);
  const auto reach_y = static_cast<int>(stamp.size() / 2);
  parallel_blocks(geometry.height, rows_a_task, [&](int begin, int end) {
    for (int y = begin; y < end; ++y) {
      const int last = std::min(y + reach_y, geometry.height - 1);
      for (int source = std::max(y - reach_y, 0); source <= last; ++source) {
        for (const int x : components[source]) {
          add_stamp_row(stamp[y - source + reach_y], x, model.at(x, source), geometry.width,
                        &image.at(0, y));
        }
      }
    }
  });
}

}  // namespace

HostImage restore(const HostImage& model, HostImage residual, const Beam& beam) {
  const ImageGeometry& geometry = model.geometry;
  if (residual.geometry != geometry) {
    throw std::logic_error("the model and the residual differ in geometry");
  }
  const BeamShape shape = shape_of(beam, geometry.scale_rad);
  if (beam.major_rad <= 0 || beam.minor_rad <= 0 || !std::isnormal(shape.determinant())) {
    throw UsageError("the beam's widths must be positive, as in --beam-shape 3mas 1mas 160deg");
  }

  const std::vector<std::vector<int>> components = find_components(model);
  const double stamp_pixels = std::min(pi * beam_cutoff_exponent / std::sqrt(shape.determinant()),
                                       static_cast<double>(geometry.pixels()));
  double direct_cost = 0;
  for (const std::vector<int>& row : components) {
    direct_cost += stamp_pixels * static_cast<double>(row.size());
  }
  if (direct_cost <= cost_of_restoring_by_fft(geometry, shape)) {
    restore_directly(model, components, shape, residual);
  } else {
    restore_by_fft(model, shape, residual);
  }
  zero_beyond_horizon(residual);
  return residual;
}

}  // namespace uvsplat
