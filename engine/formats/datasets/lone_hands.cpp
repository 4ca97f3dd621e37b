#include "engine/formats/datasets/lone_hands.hpp"

#include <algorithm>
#include <map>

namespace uvsplat {
namespace {

constexpr std::uint64_t sampled_rows = 256;
constexpr std::size_t samples_per_look = 32768;

/// Which of a product's two hands have shown a usable sample in each window of one band.
class BandSearch {
 public:
  /// `alone` gives the product from its first hand, and from its second.
  BandSearch(ReadBand& band, std::size_t product, std::array<Hands, 2> alone)
      : band_(&band), product_(product), alone_(alone) {
    auto channel = band.channels.begin();
    for (const IndexRange run : band.runs) {
      for (int i = run.begin; i < run.end; ++i, ++channel) {
        if (i == run.begin || channel->window != pieces_.back().window)
          pieces_.push_back({{i, i}, channel->window});
        ++pieces_.back().channels.end;
        seen_[channel->window] = 0;
      }
    }
  }

  const ReadBand& band() const { return *band_; }
  bool has_seen_any() const {
    return std::ranges::any_of(seen_, [](const auto& entry) { return entry.second != 0; });
  }
  /// Whether a window has shown one hand only, or with `or_none`, no more than one.
  bool is_open(bool or_none) const {
    return std::ranges::any_of(seen_, [&](const auto& entry) {
      return entry.second != both && (or_none || entry.second != 0);
    });
  }

  void look_at(std::span<const std::uint64_t> rows, Dataset& dataset) {
    while (!rows.empty() && is_open(true)) {
      IndexRange open;
      for (const Piece& piece : pieces_) {
        if (seen_[piece.window] != both) open = hull(open, piece.channels);
      }
      CellRequest request = band_->request;
      request.channels = {request.channels.begin + open.begin, request.channels.begin + open.end};
      request.subtract_model = false;
      const std::size_t count = std::min(rows.size(), samples_per_look / open.size() + 1);
      const BlockStage corrections = dataset.corrections(request);
      VisBlock cells;
      dataset.read_cells(rows.first(count), request, cells);
      corrections.apply(cells);
      for (std::size_t row = 0; row < count; ++row) note_row(cells, row, open);
      rows = rows.subspan(count);
    }
  }

  void conclude() {
    for (const auto& [window, seen] : seen_) {
      if (seen != 0 && seen != both) band_->products[product_].lone[window] = alone_.at(seen - 1);
    }
  }

 private:
  static constexpr int both = 3;

  /// Selected channels that are neighbours in one window.
  struct Piece {
    IndexRange channels;
    int window = 0;
  };

  void note_row(const VisBlock& cells, std::size_t row, IndexRange read) {
    values_.resize(read.size());
    weights_.resize(read.size());
    for (const Piece& piece : pieces_) {
      int& seen = seen_[piece.window];
      for (int hand = 0; hand < 2 && seen != both; ++hand) {
        SampleCounts counts;
        form_product(cells, alone_.at(hand), row * read.size() + piece.channels.begin - read.begin,
                     piece.channels.size(), values_.data(), weights_.data(), counts);
        if (counts.kept > 0) seen |= 1 << hand;
      }
    }
  }

  ReadBand* band_;
  std::size_t product_;
  std::array<Hands, 2> alone_;
  std::vector<Piece> pieces_;
  std::map<int, int> seen_;  ///< For each window, a bit for each hand.
  std::vector<Complex> values_;
  std::vector<float> weights_;
};

/// By setup.
using Searches = std::map<int, BandSearch>;

Searches start_searches(ReadPlan& plan, std::size_t index, Product product) {
  Searches searches;
  for (ReadBand& band : plan.bands) {
    const Hands pair = band.products[index].hands;
    if (pair.single() || band.rows.live_rows == 0) continue;
    const auto from_only = [&](int hand) {
      std::vector<std::string> labels(band.request.labels.size());
      labels[hand] = band.request.labels[hand];
      return find_hands(labels, product);
    };
    const std::optional<Hands> first = from_only(pair.first);
    const std::optional<Hands> second = from_only(pair.second);
    if (first && second) searches.try_emplace(band.setup, band, index, std::array{*first, *second});
  }
  return searches;
}

enum class Pass { sampled, confirming, whole };

/// Shows live rows to the searches that are still open.
void pass_over_rows(Input& input, const ReadPlan& plan, Searches& searches, Pass pass,
                    const RunContext& context) {
  const auto is_open = [&](const auto& entry) {
    return entry.second.is_open(pass != Pass::confirming);
  };
  std::map<int, std::uint64_t> rows_passed;
  RowBlock block;
  for (std::uint64_t first = plan.first_row;
       first < plan.end_row && std::ranges::any_of(searches, is_open); first += block.size()) {
    context.check_stop();
    input.dataset().read_rows(first, std::min(rows_per_block, plan.end_row - first), block);
    std::map<int, std::vector<std::uint64_t>> rows;
    for (std::size_t i = 0; i < block.size(); ++i) {
      if (block.field[i] != plan.field || !block.is_live(i)) continue;
      const auto search = searches.find(block.setup[i]);
      if (search == searches.end() || !input.times().keeps(block.time_s[i])) continue;
      const std::uint64_t stride =
          pass == Pass::sampled ? search->second.band().rows.live_rows / sampled_rows | 1 : 1;
      if (rows_passed[block.setup[i]]++ % stride == 0) rows[block.setup[i]].push_back(first + i);
    }
    for (const auto& [setup, own] : rows) {
      const auto search = searches.find(setup);
      if (is_open(*search)) search->second.look_at(own, input.dataset());
    }
  }
}

}  // namespace

void find_lone_hands(Input& input, ReadPlan& plan, const std::vector<Product>& products,
                     const RunContext& context) {
  for (std::size_t index = 0; index < products.size(); ++index) {
    Searches searches = start_searches(plan, index, products[index]);
    for (auto& [setup, search] : searches) {
      const RowGroup& rows = search.band().rows;
      for (const std::uint64_t row : {rows.first_live_row, rows.last_live_row})
        search.look_at({&row, 1}, input.dataset());
    }
    // Wholly flagged windows are common, and must not be read twice while there are other data.
    pass_over_rows(input, plan, searches, Pass::sampled, context);
    const bool has_data = std::ranges::any_of(
        searches, [](const auto& entry) { return entry.second.has_seen_any(); });
    pass_over_rows(input, plan, searches, has_data ? Pass::confirming : Pass::whole, context);
    for (auto& [setup, search] : searches) search.conclude();
  }
}

}  // namespace uvsplat
