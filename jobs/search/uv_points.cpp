#include "jobs/search/uv_points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "engine/core/geometry.hpp"
#include "engine/core/units.hpp"

namespace uvsplat::search {
namespace {

/// In |Δu| + |Δv|. It costs a source in the image's corner 4 % at most.
constexpr double longest_run_cells = 0.4;
constexpr double max_drift_cells = 0.05;

}  // namespace

UvPoints::UvPoints(std::span<const Baseline> baselines, const SearchBand& band,
                   const SearchGrid& grid)
    : baselines_(baselines.begin(), baselines.end()),
      max_drift_m_(max_drift_cells * light_speed_m_s /
                   (grid.cells_per_wavelength() * band.frequency_hz.back())),
      point_of_(baselines.size() * band.channels(), std::numeric_limits<std::uint32_t>::max()) {
  const std::vector<double>& hz = band.frequency_hz;
  const double cells_per_m_hz = grid.cells_per_wavelength() / light_speed_m_s;
  std::size_t on_grid = 0;
  for (std::size_t b = 0; b < baselines.size(); ++b) {
    const double u = baselines[b].uvw_m.u * cells_per_m_hz;
    const double v = baselines[b].uvw_m.v * cells_per_m_hz;
    const auto fits = [&](std::size_t c) {
      return c < hz.size() && std::max(std::abs(u), std::abs(v)) * hz[c] < grid.reach();
    };
    for (std::size_t c = 0; fits(c);) {
      const double first_hz = hz[c];
      for (; fits(c) && (hz[c] - first_hz) * (std::abs(u) + std::abs(v)) <= longest_run_cells;
           ++c) {
        point_of_[c * baselines.size() + b] = points_.size();
        ++on_grid;
      }
      const double middle_hz = (first_hz + hz[c - 1]) / 2;
      points_.push_back({static_cast<float>(u * middle_hz), static_cast<float>(v * middle_hz)});
    }
  }
  for (std::uint32_t& point : point_of_) point = std::min<std::size_t>(point, points_.size());
  fraction_on_grid_ = static_cast<double>(on_grid) / static_cast<double>(point_of_.size());
  fit_plane(grid, hz.back() / light_speed_m_s);
}

void UvPoints::fit_plane(const SearchGrid& grid, double per_metre) {
  const auto sum = [&](double Uvw::* a, double Uvw::* b) {
    double total = 0;
    for (const Baseline& baseline : baselines_) total += baseline.uvw_m.*a * baseline.uvw_m.*b;
    return total;
  };
  // A little stiffness settles an array in a line.
  const double stiffness = 1e-9 * (sum(&Uvw::u, &Uvw::u) + sum(&Uvw::v, &Uvw::v)) + 1e-30;
  const double uu = sum(&Uvw::u, &Uvw::u) + stiffness;
  const double vv = sum(&Uvw::v, &Uvw::v) + stiffness;
  const double uv = sum(&Uvw::u, &Uvw::v);
  const double uw = sum(&Uvw::u, &Uvw::w);
  const double vw = sum(&Uvw::v, &Uvw::w);
  const double determinant = uu * vv - uv * uv;
  w_slope_ = {(uw * vv - vw * uv) / determinant, (vw * uu - uw * uv) / determinant};
  const double left = std::max(sum(&Uvw::w, &Uvw::w) - w_slope_.x * uw - w_slope_.y * vw, 0.0);
  const double edge = std::min(grid.size() * grid.scale_rad() / 2, 1.0);
  w_error_rad_ = -2 * pi * n_minus_1(edge * edge) * per_metre *
                 std::sqrt(left / static_cast<double>(baselines_.size()));
}

bool UvPoints::suit(std::span<const Baseline> baselines) const {
  return std::ranges::equal(baselines, baselines_, [&](const Baseline& a, const Baseline& b) {
    return std::abs(a.uvw_m.u - b.uvw_m.u) + std::abs(a.uvw_m.v - b.uvw_m.v) <= max_drift_m_;
  });
}

std::optional<Point> UvPoints::on_sky(Point imaged) const {
  // With d = n − 1, (l, m) is imaged − slope · d, and l² + m² + n² = 1 is a quadratic in d.
  const double a = 1 + w_slope_.x * w_slope_.x + w_slope_.y * w_slope_.y;
  const double b = 1 - imaged.x * w_slope_.x - imaged.y * w_slope_.y;
  const double c = imaged.x * imaged.x + imaged.y * imaged.y;
  if (b <= 0 || b * b < a * c) return {};
  const double d = -c / (b + std::sqrt(b * b - a * c));
  if (d <= -1) return {};
  return Point{imaged.x - w_slope_.x * d, imaged.y - w_slope_.y * d};
}

}  // namespace uvsplat::search
