#include "viewer/search/search_viewer.hpp"

#include <thread>

#include "engine/core/error.hpp"
#include "engine/formats/output_file.hpp"
#include "viewer/search/search_panels.hpp"
#include "viewer/widgets.hpp"
#include "viewer/window.hpp"

namespace uvsplat::viewer {
namespace {

/// News is shown no more often, since painting may take cores from the search.
constexpr std::chrono::milliseconds news_interval{250};

class SearchWindow {
 public:
  explicit SearchWindow(const SearchViewOptions& options)
      : options_(options),
        window_(0, 0),
        device_(for_window(options.device)),
        painter_(device_, window_.make_surface(device_.native().instance)),
        panels_(painter_, options.sigma) {
    window_.set_title("Search – uvsplat");
    apply_theme(std::clamp(window_.content_scale(), 0.5F, 4.0F));
    painter_.load_glyphs();
  }

  void run(SearchRecorder& recorder, const RunContext& context) {
    const SearchHistory& history = panels_.history();
    bool unpainted = true;
    for (Clock::time_point next_news; !window_.should_close();) {
      context.check_stop();
      window_.wait(unpainted ? 0 : std::chrono::duration<double>(news_interval).count());
      if (Clock::now() >= next_news) {
        next_news = Clock::now() + news_interval;
        if (auto news = recorder.take_news()) panels_.show(std::move(*news));
      }
      if (window_.minimised()) {
        unpainted = false;
        continue;
      }
      for (int frame = 0; frame < settling_frames || window_.has_input(); ++frame) build_frame();
      unpainted = painter_.show(window_.take_damage()) == Painter::Outcome::refused;
      if (history.ended && !options_.screenshot.empty()) {
        if (!history.error) write_text_file(options_.screenshot, painter_.screenshot());
        break;
      }
    }
    if (history.error) std::rethrow_exception(history.error);
  }

 private:
  void build_frame() {
    painter_.begin_frame();
    window_.begin_frame();
    widget_notes() = {};
    panels_.draw();
    ImGui::Render();
    window_.update_cursor();
  }

  const SearchViewOptions& options_;
  Window window_;
  gpu::Device device_;
  Painter painter_;
  SearchPanels panels_;
};

}  // namespace

void view_search(const SearchViewOptions& options, const SearchRunner& search,
                 const RunContext& context) {
  SearchWindow window(options);
  SearchRecorder recorder;
  const std::jthread worker([&](const std::stop_token& stop) { recorder.record(search, stop); });
  window.run(recorder, context);
}

}  // namespace uvsplat::viewer
