#include "compute/methods/idg/screen_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <Eigen/Cholesky>

#include "engine/core/parallel.hpp"
#include "engine/core/phasor.hpp"

namespace uvsplat::idg {
namespace {

using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
using Exact = std::complex<double>;

constexpr int nodes = 36;
constexpr std::size_t roughest_screens = 4;
/// A baseline's spectrum is taken from this many places across the padded field.
constexpr int line_places = 160;

/// From −1 to 1, and closer together at the ends, where a fit is least held.
double node_at(int node) {
  constexpr double bunching = 1.1;
  return std::sin(bunching * (2.0 * node / (nodes - 1) - 1)) / std::sin(bunching);
}

std::vector<double> resample(const std::vector<double>& values, const ScreenFit::Weights& x,
                             const ScreenFit::Weights& y) {
  const Eigen::Index rows = std::ssize(x) / nodes;
  const Eigen::Index columns = std::ssize(y) / nodes;
  std::vector<double> result(rows * columns);
  Eigen::Map<Matrix>(result.data(), rows, columns) =
      Eigen::Map<const Matrix>(x.data(), rows, nodes) *
      Eigen::Map<const Matrix>(values.data(), nodes, nodes) *
      Eigen::Map<const Matrix>(y.data(), columns, nodes).transpose();
  return result;
}

double line_place(int i) {
  return (i + 0.5) / line_places - 0.5;
}

/// Finds how many cells a tapered line across the padded field takes up.
class LineSpectrum {
 public:
  explicit LineSpectrum(const Kernel& kernel) : taper_(kernel) {
    for (int i = 0; i < line_places; ++i) {
      const double height = taper_(line_place(i)) / line_places;
      for (int cell = 0; cell < line_places / 2; ++cell)
        waves_[cell].push_back(height * phasor<double>((cell + 0.5) * line_place(i)));
    }
  }

  /// Adds the power of the line in each cell from the centre, on both sides together.
  void add(const Exact* line, std::size_t stride) {
    for (int cell = 0; cell < line_places / 2; ++cell) {
      Exact even = 0;
      Exact odd = 0;
      for (int i = 0; i < line_places; ++i) {
        even += line[i * stride] * waves_[cell][i].real();
        odd += line[i * stride] * waves_[cell][i].imag();
      }
      power_[cell] += 2 * (std::norm(even) + std::norm(odd));
    }
  }

  /// The share of the power past `cells` from the centre.
  double tail(int cells) const {
    return std::accumulate(power_.begin() + cells, power_.end(), 0.0) /
           std::accumulate(power_.begin(), power_.end(), 1e-300);
  }
  /// The share whose loss makes this relative error where the taper is as at `place`.
  double share_for(double error, double place) const {
    return std::pow(2 * error * taper_(place) / taper_(0), 2);
  }
  void clear() { power_.fill(0); }

 private:
  Taper taper_;
  std::array<std::vector<Exact>, line_places / 2> waves_;
  std::array<double, line_places / 2> power_{};
};

}  // namespace

std::shared_ptr<const ScreenFit> ScreenFit::within(double error,
                                                   std::shared_ptr<const JonesScreens> screens,
                                                   const ScreenSteps& steps,
                                                   const ImageGeometry& geometry,
                                                   double lowest_hz) {
  ScreenFit fit;
  fit.screens_ = std::move(screens);
  fit.pixels_ = {{{-geometry.centre_x(), geometry.width - geometry.centre_x()},
                  {-geometry.centre_y(), geometry.height - geometry.centre_y()}}};
  fit.lowest_hz_ = lowest_hz;
  fit.error_ = error;
  for (int i = 0; i < nodes; ++i) {
    for (int j = 0; j < nodes; ++j) {
      fit.stencils_.push_back(fit.screens_->stencil(-fit.node_place(0, i) * geometry.scale_rad,
                                                    fit.node_place(1, j) * geometry.scale_rad));
    }
  }
  fit.pick_pairs(steps);
  // Wide Gaussians overshoot outside the image, and narrow ones fall away sharply.
  const ImagingPlan typical{.geometry = geometry,
                            .kernel = make_kernel(KernelShape::semicircle, 8, 4 * pi),
                            .grid_width = 2 * geometry.width,
                            .grid_height = 2 * geometry.height};
  std::shared_ptr<const ScreenFit> best;
  double min_reach = INFINITY;
  for (const double width : {2.0, 1.0, 0.75, 0.55, 0.42, 0.32, 0.24, 0.17, 0.12}) {
    fit.width_ = width;
    if (fit.misfit() > 0.5 * error) continue;
    const double reach = fit.reach_cells(typical);
    if (reach >= min_reach) continue;
    min_reach = reach;
    best = std::make_shared<ScreenFit>(fit);
  }
  return best;
}

double ScreenFit::node_place(int axis, int node) const {
  const IndexRange pixels = pixels_.at(axis);
  return pixels.begin + 0.5 * (node_at(node) + 1) * std::max(pixels.size() - 1, 1);
}

std::vector<double> ScreenFit::at_nodes(int screen, int part) const {
  std::vector<double> values(stencils_.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    values[i] = screens_->value(screen, part, stencils_[i]);
  return values;
}

void ScreenFit::pick_pairs(const ScreenSteps& steps) {
  const int antennas = screens_->layout().antennas;
  std::vector<std::pair<double, int>> ranked;
  for (int time = steps.times.begin; time < steps.times.end; ++time) {
    for (int frequency = steps.frequencies.begin; frequency < steps.frequencies.end; ++frequency) {
      for (int antenna = 0; antenna < antennas; ++antenna)
        ranked.emplace_back(0, screens_->index(time, frequency, antenna));
    }
  }
  parallel_blocks(ranked.size(), 256, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i)
      ranked[i].first = -screens_->roughness(ranked[i].second);
  });
  std::ranges::sort(ranked);
  const auto parts_of = [&](int screen) {
    std::vector<std::vector<double>> parts(screens_->is_tec() ? 1 : 8);
    for (int part = 0; part < std::ssize(parts); ++part) parts[part] = at_nodes(screen, part);
    return parts;
  };
  // Each of the roughest, with the roughest and the smoothest of the other stations at that time.
  for (const auto& entry : std::span(ranked).first(std::min(ranked.size(), roughest_screens))) {
    const int screen = entry.second;
    const auto is_partner = [&](const auto& other) {
      return other.second / antennas == screen / antennas &&
             (other.second != screen || antennas == 1);
    };
    for (const int partner : {std::ranges::find_if(ranked, is_partner)->second,
                              std::find_if(ranked.rbegin(), ranked.rend(), is_partner)->second})
      pairs_.push_back({parts_of(screen), parts_of(partner)});
  }
}

ScreenFit::Weights ScreenFit::weights(int axis, std::span<const double> places) const {
  const auto gaussian = [&](double distance) {
    return std::exp(-0.5 * std::pow(distance / width_, 2));
  };
  // The constant lets a screen's mean stand, where the Gaussians die away.
  constexpr double constant = 100;
  const double first = node_place(axis, 0);
  const double half = 0.5 * (node_place(axis, nodes - 1) - first);
  Eigen::MatrixXd system(nodes, nodes);
  Eigen::MatrixXd wanted(nodes, places.size());
  for (int node = 0; node < nodes; ++node) {
    for (int other = 0; other < nodes; ++other)
      system(node, other) = constant + gaussian(node_at(node) - node_at(other));
    // Detail below the error is left alone, or it would grow wild outside the image.
    system(node, node) += std::clamp(0.5 * error_ * error_, 1e-11, 2e-7);
    for (int i = 0; i < std::ssize(places); ++i)
      wanted(node, i) = constant + gaussian(node_at(node) + 1 - (places[i] - first) / half);
  }
  const Eigen::MatrixXd solved = system.ldlt().solve(wanted);
  return {solved.data(), solved.data() + solved.size()};
}

std::vector<double> ScreenFit::evaluate(int screen, int part, const Weights& x,
                                        const Weights& y) const {
  return resample(at_nodes(screen, part), x, y);
}

std::vector<std::vector<Exact>> ScreenFit::seen(const Pair& pair, const Weights& x,
                                                const Weights& y) const {
  Pair fitted = pair;
  for (auto& parts : fitted) {
    for (std::vector<double>& part : parts) part = x.empty() ? part : resample(part, x, y);
  }
  const std::size_t count = fitted[0][0].size();
  std::vector<std::vector<Exact>> result(screens_->is_tec() ? 1 : 4, std::vector<Exact>(count));
  for (std::size_t i = 0; i < count; ++i) {
    if (screens_->is_tec()) {
      result[0][i] =
          std::polar(1.0, (fitted[0][0][i] - fitted[1][0][i]) * tec_phase_rad_hz / lowest_hz_);
      continue;
    }
    const auto element = [&](int station, std::size_t row, std::size_t column) {
      const std::size_t real = 4 * row + 2 * column;
      return Exact(fitted[station][real][i], fitted[station][real + 1][i]);
    };
    for (std::size_t k = 0; k < 4; ++k) {
      result[k][i] = element(0, k / 2, 0) * std::conj(element(1, k % 2, 0)) +
                     element(0, k / 2, 1) * std::conj(element(1, k % 2, 1));
    }
  }
  return result;
}

double ScreenFit::misfit() const {
  std::vector<double> places(nodes);
  for (int node = 0; node < nodes; ++node) places[node] = node_place(0, node);
  const Weights smoothing = weights(0, places);
  double worst = 0;
  for (const Pair& pair : pairs_) {
    const auto truth = seen(pair, {}, {});
    const auto fitted = seen(pair, smoothing, smoothing);
    double difference = 0;
    double norm = 1e-300;
    for (std::size_t k = 0; k < truth.size(); ++k) {
      for (std::size_t i = 0; i < truth[k].size(); ++i) {
        difference += std::norm(fitted[k][i] - truth[k][i]);
        norm += std::norm(truth[k][i]);
      }
    }
    worst = std::max(worst, std::sqrt(difference / norm));
  }
  return worst;
}

double ScreenFit::reach_cells(const ImagingPlan& grid) const {
  LineSpectrum spectrum(grid.kernel);
  const int own_cells = (grid.kernel.support + 1) / 2;
  const Exact one = 1;
  spectrum.add(&one, 0);
  const double allowed =
      spectrum.tail(own_cells) + spectrum.share_for(error_, 0.5 / grid.padding());

  int cells = own_cells;
  for (const int axis : {0, 1}) {
    std::vector<double> places(line_places);
    for (int i = 0; i < line_places; ++i)
      places[i] = line_place(i) * (axis == 0 ? grid.grid_width : grid.grid_height);
    const std::array lines{node_place(1 - axis, 0), 0.0, node_place(1 - axis, nodes - 1)};
    const Weights along = weights(axis, places);
    const Weights across = weights(1 - axis, lines);
    for (const Pair& pair : pairs_) {
      spectrum.clear();
      for (const auto& element :
           axis == 0 ? seen(pair, along, across) : seen(pair, across, along)) {
        for (std::size_t line = 0; line < lines.size(); ++line)
          spectrum.add(&element[axis == 0 ? line : line * line_places],
                       axis == 0 ? lines.size() : 1);
      }
      while (cells < line_places / 2 && spectrum.tail(cells) > allowed) ++cells;
    }
  }
  return cells - 0.5 * grid.kernel.support;
}

}  // namespace uvsplat::idg
