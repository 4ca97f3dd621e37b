#include "compute/cpu/list_clean.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "compute/cpu/cpu_backend.hpp"
#include "compute/cpu/pixel_kernels.hpp"
#include "engine/core/parallel.hpp"

namespace uvsplat::cpu {
namespace {

/// Each block of the list keeps its largest peak, so that finding the peak's place is quick.
constexpr int list_block_entries = 256;
constexpr int list_blocks_a_task = 8;

class ListClean {
 public:
  explicit ListClean(const minor::ListProblem& problem)
      : problem_(problem),
        size_(static_cast<int>(problem.places.size())),
        planes_(problem.planes()),
        peaks_(size_),
        block_peaks_((size_ + list_block_entries - 1) / list_block_entries),
        newest_(problem.planes()) {
    for (const Image* psf : problem.psfs) psfs_.push_back(&on_host(*psf));
    for (const auto [x, y] : problem.places) {
      planes_[0].x.push_back(x);
      planes_[0].y.push_back(y);
    }
    auto values = problem.values.begin();
    for (PixelList& plane : planes_) {
      plane = {planes_[0].x, planes_[0].y, {values, values + size_}};
      values += size_;
    }
  }

  minor::ListResult run(const RunContext& context) {
    minor::ListResult result{.fluxes = std::vector<float>(problem_.values.size())};
    float lowest = std::numeric_limits<float>::max();
    while (result.components < problem_.max_components) {
      context.check_stop();
      parallel_blocks(block_peaks_.size(), list_blocks_a_task,
                      [&](std::size_t first, std::size_t end) {
                        for (auto i = static_cast<int>(first); i < static_cast<int>(end); ++i) {
                          const IndexRange entries{i * list_block_entries,
                                                   std::min((i + 1) * list_block_entries, size_)};
                          if (result.components > 0) subtract_newest(entries);
                          block_peaks_[i] = find_peaks(entries);
                        }
                      });
      const auto highest = std::ranges::max_element(block_peaks_);
      result.diverged = std::isinf(*highest) || *highest / minor::divergent_growth > lowest;
      if (result.diverged) break;
      lowest = std::min(lowest, *highest);
      auto at = static_cast<std::size_t>(highest - block_peaks_.begin()) * list_block_entries;
      while (std::abs(peaks_[at]) != *highest) ++at;
      const bool negative = problem_.negatives == Negatives::stop && peaks_[at] < 0;
      if (result.components > 0 && (*highest <= problem_.floor || negative)) break;
      take(at, result);
    }
    return result;
  }

 private:
  void take(std::size_t at, minor::ListResult& result) {
    const int members = problem_.members;
    const int products = problem_.products;
    for (int plane = 0; plane < problem_.planes(); ++plane) {
      float flux = 0;
      for (int j = 0; j < members; ++j) {
        flux += problem_.to_flux[plane / products * members + j] *
                planes_[j * products + plane % products].value[at];
      }
      newest_[plane] = {problem_.places[at].x, problem_.places[at].y, flux};
      result.fluxes[plane * problem_.places.size() + at] += flux;
    }
    ++result.components;
  }

  void subtract_newest(IndexRange entries) {
    const int products = problem_.products;
    for (int plane = 0; plane < problem_.planes(); ++plane) {
      const int i = plane / products;
      const IndexRange seen =
          problem_.taylor ? IndexRange{0, problem_.members} : IndexRange{i, i + 1};
      for (int j = seen.begin; j < seen.end; ++j) {
        kernels_.subtract_listed(planes_[plane], entries, *psfs_[problem_.taylor ? i + j : i],
                                 newest_[j * products + plane % products]);
      }
    }
  }

  /// Fills in the signed peaks, and returns their largest magnitude.
  float find_peaks(IndexRange entries) {
    const int count = entries.size();
    const int parts = problem_.peak_rows() * static_cast<int>(searched_.size());
    float* peaks = &peaks_[entries.begin];
    combine(0, entries, peaks);
    if (parts > 1) {
      std::array<float, list_block_entries> squares{};
      std::array<float, list_block_entries> values{};
      for (int part = 1; part < parts; ++part) {
        combine(part, entries, values.data());
        for (int i = 0; i < count; ++i) squares[i] += values[i] * values[i];
      }
      for (int i = 0; i < count; ++i)
        peaks[i] = std::copysign(std::sqrt(peaks[i] * peaks[i] + squares[i]), peaks[i]);
    }
    const float min_peak = problem_.negatives == Negatives::skip ? 0 : -INFINITY;
    const float* weights = &problem_.weights[entries.begin];
    for (int i = 0; i < count; ++i) peaks[i] = std::max(peaks[i] * weights[i], min_peak);
    return kernels_.magnitude(peaks_.data(), nullptr, entries);
  }

  /// One row of `to_peak`, times one searched product's residuals.
  void combine(int part, IndexRange entries, float* sums) const {
    const auto searched = static_cast<int>(searched_.size());
    const int row = part / searched;
    const int product = searched_[part % searched];
    const IndexRange members =
        problem_.diagonal ? IndexRange{row, row + 1} : IndexRange{0, problem_.members};
    const int count = entries.size();
    std::fill_n(sums, count, 0.0F);
    for (int j = members.begin; j < members.end; ++j) {
      const float factor = problem_.to_peak[row * problem_.members + j];
      const float* values = &planes_[j * problem_.products + product].value[entries.begin];
      for (int i = 0; i < count; ++i) sums[i] += factor * values[i];
    }
  }

  const minor::ListProblem& problem_;
  const PixelKernels& kernels_ = pixel_kernels();
  const std::vector<int> searched_ = problem_.searched_products();
  int size_;
  std::vector<const HostImage*> psfs_;
  std::vector<PixelList> planes_;
  BulkVector<float> peaks_;
  std::vector<float> block_peaks_;
  std::vector<Component> newest_;  ///< For each plane.
};

}  // namespace

minor::ListResult clean_list(const minor::ListProblem& problem, const RunContext& context) {
  return ListClean(problem).run(context);
}

}  // namespace uvsplat::cpu
