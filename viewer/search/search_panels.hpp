#pragma once

#include "viewer/painter.hpp"
#include "viewer/plot.hpp"
#include "viewer/search/search_history.hpp"

namespace uvsplat::viewer {

/// A chart on the device, and how far it is zoomed.
class ChartPanel {
 public:
  /// The colours run between these values.
  void set(gpu::Device& device, const Chart2d& chart, double low, double high);
  /// Nothing until it is set, or if it has no room.
  std::optional<Plot> draw(Painter& painter, const std::string& title, const Area& area,
                           const Axis& x, const Axis& y, const std::string& unit,
                           PlotShape shape = {});

 private:
  std::shared_ptr<gpu::Buffer> shades_;
  int columns_ = 0;
  int rows_ = 0;
  Bounds bounds_;
  Stretch stretch_;
  View view_;
};

/// All that the window shows: the stream, the DM-time plane, the candidates, and one of those.
class SearchPanels {
 public:
  SearchPanels(Painter& painter, double sigma) : painter_(painter), sigma_(sigma) {}

  const SearchHistory& history() const { return history_; }
  void show(SearchHistory history);
  /// Within a frame of Dear ImGui.
  void draw();

 private:
  void choose(const std::shared_ptr<const Candidate>& candidate);
  void mark_candidates(const Plot& plot);
  void list_candidates(const Area& area);
  void write_status(const Area& area) const;

  Painter& painter_;
  double sigma_;
  SearchHistory history_;
  std::shared_ptr<const Candidate> chosen_;
  ChartPanel stream_;
  ChartPanel dm_time_;
  ChartPanel cut_out_;
  ChartPanel spectrum_;
};

}  // namespace uvsplat::viewer
