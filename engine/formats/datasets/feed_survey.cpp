#include "engine/formats/datasets/feed_survey.hpp"

#include <algorithm>
#include <cmath>

namespace uvsplat {
namespace {

/// From a station's baselines to ordinary ones. The sky is weakly polarised, so where the labels
/// are right the parallel hands agree and the cross hands are faint. With feeds of the other basis
/// all four are as strong, and with swapped ones the cross hands are the stronger. Products of two
/// hands, unlike their powers, gain nothing from noise.
class Evidence {
 public:
  bool is_enough() const { return rows_ >= max_rows; }

  void add(const VisBlock& cell, const LabelledBasis& basis, bool conjugate) {
    const std::size_t before = samples_;
    for (std::size_t start = 0; start < cell.value.size(); start += cell.correlations.size()) {
      const auto parallel = product(cell, start, basis.place[0], basis.place[3]);
      if (!parallel) continue;
      ++samples_;
      parallel_ += conjugate ? std::conj(*parallel) : *parallel;
      variance_ += std::norm(*parallel);
      if (const auto cross = product(cell, start, basis.place[1], basis.place[2])) {
        ++cross_samples_;
        cross_ += *cross;
      }
    }
    if (samples_ > before) ++rows_;
  }

  bool shows_labels_right() const {
    constexpr double min_significance = 4;
    if (std::abs(parallel_) <= min_significance * std::sqrt(variance_)) return false;
    // Parallel hands of unlike feeds are a quarter turn apart.
    if (cross_samples_ == 0) return parallel_.real() > 4 * std::abs(parallel_.imag());
    return std::abs(cross_) / cross_samples_ < 0.4 * std::abs(parallel_) / samples_;
  }

 private:
  using Sum = std::complex<double>;
  static constexpr int max_rows = 4096;

  static std::optional<Sum> product(const VisBlock& cell, std::size_t start, int a, int b) {
    if (a < 0 || b < 0) return {};
    const std::size_t p = start + a;
    const std::size_t q = start + b;
    const double weight = std::min(cell.weight[p], cell.weight[q]);
    const Sum term = weight * Sum(cell.value[p]) * std::conj(Sum(cell.value[q]));
    if (cell.flag[p] != 0 || cell.flag[q] != 0 || weight <= 0 || !std::isfinite(std::norm(term)))
      return {};
    return term;
  }

  int rows_ = 0;
  std::size_t samples_ = 0;
  std::size_t cross_samples_ = 0;
  Sum parallel_;
  Sum cross_;
  double variance_ = 0;
};

class FeedSurvey {
 public:
  explicit FeedSurvey(Dataset& dataset) : dataset_(dataset) {}

  void add_row(std::uint64_t row, int setup, const BaselineFeeds& ends) {
    const CellRequest& request = whole_cell(setup);
    const std::optional<LabelledBasis> basis = basis_of(request.labels);
    for (int end = 0; basis && end < 2; ++end) {
      const auto [antenna, feeds] = ends.at(end);
      if (basis->suits(feeds)) continue;
      Suspect& suspect = suspects_[{antenna, feeds}];
      suspect.undetermined |=
          std::ranges::count(basis->place, -1) > 0 || !feed_mixing(*basis, feeds, feeds);
      if (!basis->suits(ends.at(1 - end).feeds) || suspect.evidence.is_enough()) continue;
      dataset_.read_cells({&row, 1}, request, cell_);
      suspect.evidence.add(cell_, *basis, end == 1);
    }
  }

  FeedVerdicts verdicts() const {
    using enum FeedVerdict;
    FeedVerdicts verdicts;
    for (const auto& [station, suspect] : suspects_) {
      const FeedVerdict by_table = suspect.undetermined ? undetermined : converted;
      verdicts[station] = suspect.evidence.shows_labels_right() ? as_labelled : by_table;
    }
    return verdicts;
  }

 private:
  struct Suspect {
    Evidence evidence;
    bool undetermined = false;
  };

  const CellRequest& whole_cell(int id) {
    if (!requests_.contains(id)) requests_.emplace(id, dataset_.setup(id));
    return requests_.at(id);
  }

  Dataset& dataset_;
  std::map<int, CellRequest> requests_;
  std::map<FeedVerdicts::key_type, Suspect> suspects_;
  VisBlock cell_;
};

}  // namespace

FeedVerdicts survey_feeds(Dataset& dataset) {
  FeedSurvey survey(dataset);
  RowBlock block;
  for (std::uint64_t first = 0; first < dataset.rows(); first += block.size()) {
    dataset.read_rows(first, std::min(rows_per_block, dataset.rows() - first), block);
    std::vector<std::uint64_t> rows;
    for (std::size_t i = 0; i < block.size(); ++i) {
      if (block.is_live(i)) rows.push_back(first + i);
    }
    const std::vector<BaselineFeeds> feeds = dataset.read_feeds(rows);
    for (std::size_t i = 0; i < rows.size(); ++i)
      survey.add_row(rows[i], block.setup[rows[i] - first], feeds[i]);
  }
  return survey.verdicts();
}

}  // namespace uvsplat
