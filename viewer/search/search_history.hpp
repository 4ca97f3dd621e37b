#pragma once

#include <deque>
#include <exception>
#include <mutex>
#include <stop_token>

#include "viewer/search/search_viewer.hpp"

namespace uvsplat::viewer {

/// The latest part of a search.
struct SearchHistory {
  SearchReport report;
  std::deque<std::shared_ptr<const SearchedStep>> steps;
  std::deque<std::shared_ptr<const Candidate>> candidates;
  int dropped_candidates = 0;
  bool ended = false;
  std::exception_ptr error;

  /// Of each channel's power, against seconds and MHz.
  Chart2d stream() const;
  /// Of the images' peaks, against the arrival in the highest channel and the DM.
  Chart2d dm_time() const;
};

/// Hands a search's history from its thread to the window's.
class SearchRecorder final : public SearchListener {
 public:
  /// Runs the search to its end or to the stop, and keeps what it throws.
  void record(const SearchRunner& search, std::stop_token stop);

  void found(const Candidate& candidate) override;
  void searched(const SearchedStep& step, const SearchReport& so_far) override;

  /// Nothing if nothing has happened since the last call.
  std::optional<SearchHistory> take_news();

 private:
  std::stop_token stop_;
  std::mutex lock_;
  SearchHistory history_;
  bool changed_ = false;
};

}  // namespace uvsplat::viewer
