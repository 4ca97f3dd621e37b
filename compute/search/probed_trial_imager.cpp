#include <cmath>

#include "compute/search/trial_imagers.hpp"

namespace uvsplat::search {
namespace {

constexpr std::size_t images_per_check = 512;
/// A device rounds the kernel's taps more coarsely than the CPU does.
constexpr double allowed_error = 1e-2;

double relative_difference(double value, double truth) {
  return value == truth ? 0 : std::abs(value / truth - 1);
}

class ProbedTrialImager final : public TrialImager {
 public:
  ProbedTrialImager(std::unique_ptr<TrialImager> device, const SearchGrid& grid,
                    std::function<void(const WrongImage&)> on_fault)
      : device_(std::move(device)),
        cpu_(make_cpu_trial_imager(grid)),
        on_fault_(std::move(on_fault)) {}

  std::string device() const override { return (device_ ? device_ : cpu_)->device(); }

  void set_points(std::span<const GridPoint> points) override {
    if (device_) device_->set_points(points);
    points_.assign(points.begin(), points.end());
    cpu_has_points_ = false;
  }

  std::vector<ImagePeak> find_peaks(std::size_t images, const Filler& fill) override {
    if (!device_) return cpu().find_peaks(images, fill);
    std::vector<ImagePeak> peaks = device_->find_peaks(images, fill);
    for (; next_check_ < images; next_check_ += images_per_check + 1) {
      const double error = error_of(peaks[next_check_], fill);
      if (error <= allowed_error) continue;
      on_fault_(WrongImage(device_->device(), error, allowed_error));
      device_.reset();
      return cpu().find_peaks(images, fill);
    }
    next_check_ -= images;
    return peaks;
  }

 private:
  TrialImager& cpu() {
    if (!std::exchange(cpu_has_points_, true)) cpu_->set_points(points_);
    return *cpu_;
  }

  double error_of(const ImagePeak& peak, const Filler& fill) {
    const ImagePeak truth = cpu().find_peaks(
        1, [&](std::size_t, std::span<Complex> values) { fill(next_check_, values); })[0];
    // An empty image takes up the rounding of the one that shares its transform.
    if (truth.sum_of_squares == 0) return 0;
    return relative_difference(peak.value, truth.value) +
           relative_difference(peak.sum_of_squares, truth.sum_of_squares) / 2;
  }

  std::unique_ptr<TrialImager> device_;  ///< Null once it has failed.
  std::unique_ptr<TrialImager> cpu_;
  std::function<void(const WrongImage&)> on_fault_;
  std::vector<GridPoint> points_;
  bool cpu_has_points_ = false;
  std::size_t next_check_ = 0;  ///< Counted from the next call's first image.
};

}  // namespace

std::unique_ptr<TrialImager> with_probe(std::unique_ptr<TrialImager> device, const SearchGrid& grid,
                                        std::function<void(const WrongImage&)> on_fault) {
  return std::make_unique<ProbedTrialImager>(std::move(device), grid, std::move(on_fault));
}

}  // namespace uvsplat::search
