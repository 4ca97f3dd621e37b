#include "viewer/viewer.hpp"

#include <fmt/format.h>

#include "compute/registry.hpp"
#include "engine/core/parallel.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/output_file.hpp"
#include "engine/gpu/device_error.hpp"
#include "engine/raster/raster_gridder.hpp"
#include "jobs/image/output_checks.hpp"
#include "viewer/live/scan.hpp"
#include "viewer/panels/panels.hpp"
#include "viewer/project/project_file.hpp"
#include "viewer/state_dump.hpp"

namespace uvsplat::viewer {
namespace {

/// A stop request does not wake the window, so it looks up this often. That draws nothing.
constexpr double idle_seconds = 0.25;
constexpr double animation_seconds = 0.02;
constexpr double quick_seconds = 0.12;

gpu::Device& able_to_draw(gpu::Device& device) {
  const std::string obstacle = raster_obstacle(device.info());
  if (obstacle.empty()) return device;
  throw ResourceError(
      fmt::format("the viewer cannot run on {}, as {}; choose another device with --device, or use "
                  "'uvsplat image'",
                  device.info().name, obstacle));
}

class Viewer {
 public:
  Viewer(const ViewerOptions& options, std::shared_ptr<const live::OpenData> scan)
      : options_(options),
        window_(options.width, options.height),
        device_(for_window(options.imaging.device)),
        painter_(able_to_draw(device_), window_.make_surface(device_.native().instance)),
        worker_(device_.share(), Window::wake),
        state_{window_, painter_, worker_, options.imaging, options.report} {
    if (const auto& inputs = options.imaging.data.inputs;
        inputs.size() == 1 &&
        lower_case(inputs.front().extension().string()) == project_extension) {
      open_files(state_, inputs);
      if (is_unattended() && !state_.error.empty()) throw InputError(state_.error);
      return;
    }
    if (!scan) {
      worker_.open(options.imaging);
      return;
    }
    // The usual stretch is for faint sources on noise.
    state_.display.map = ColourMap::grey;
    state_.display.stretch = StretchKind::linear;
    state_.display.percentile = 100;
    live::Request request = live::first_request(std::move(scan), options.imaging, {});
    request.plane.channel = request.data->scan->made.size[2] / 2;
    adopt(state_, request);
    follow({});
  }

  /// The renderers' clouds may be in use by the last frame.
  ~Viewer() { device_.commands().drain(); }

  void run(const RunContext& context) {
    while (!state_.closing) {
      context.check_stop();
      const bool animating =
          state_.playing || widget_notes().tooltip_due || ImGui::IsAnyMouseDown();
      window_.wait(frames_to_settle_ > 0 ? 0 : animating ? animation_seconds : idle_seconds);
      if (is_unattended()) window_.drop_input();
      const bool asked = take_close_request();
      const bool news = take_news() || asked;
      keep_copy();
      const bool damaged = window_.take_damage();
      if (window_.minimised()) {
        frames_to_settle_ = 0;
        dump_.write(state_, true, !state_.news.busy);
        continue;
      }
      if (news || damaged || window_.has_input() || window_changed())
        frames_to_settle_ = settling_frames;
      if (frames_to_settle_ == 0 && !animating) continue;
      // Input that piled up during a slow frame is worked through before anything is painted.
      do {
        build_frame();
      } while (window_.has_input());
      if (await_quick_image()) build_frame();
      paint(damaged);
    }
    state_.autosave.remove();
  }

 private:
  bool window_changed() const {
    const ImVec2 size = ImGui::GetIO().DisplaySize;
    return window_.size().x != size.x || window_.size().y != size.y || wanted_scale() != scale_;
  }

  float wanted_scale() const {
    double own = options_.ui_scale;
    if (own == 0) {
      // In a small window the controls give way a little, by whole pixels of the font.
      const double dense = std::max(window_.content_scale(), 0.5F);
      const double room = std::min(window_.size().x / 1200, window_.size().y / 720) / dense;
      own = std::floor(15 * dense * std::clamp(room, 0.8, 1.0) + 0.01) / 15;
    }
    return static_cast<float>(std::clamp(own * state_.display.ui_scale, 0.5, 4.0));
  }

  bool is_unattended() const { return !options_.screenshot.empty() || !options_.figure.empty(); }

  bool take_close_request() {
    if (!window_.should_close()) return false;
    window_.stay_open();
    quit(state_);
    return true;
  }

  void keep_copy() {
    if (!state_.samples() || !state_.history.unsaved || state_.request.moving ||
        !state_.autosave.is_ready())
      return;
    const std::pair now(state_.history.revision, present_model(state_, state_.request));
    if (std::exchange(copied_, now) == now) return;
    try {
      state_.autosave.keep(state_.prefix, project_of(state_));
    } catch (const std::runtime_error& error) {
      state_.message = std::string("No automatic copy is kept: ") + error.what();
    }
  }

  /// After a change to the request between frames.
  void follow(const live::Request& before) {
    settle_request(state_, before, false);
    if (state_.request.data) window_.set_title(state_.request.data->name + " – uvsplat");
    submit();
  }

  /// Takes what the worker has found into the request.
  void take_results(const live::News& news) {
    live::Request& request = state_.request;
    if (news.opened) adopt(state_, *news.opened);
    if (news.solved) state_.message = state_.solution_summary = news.solved->summary;
    if (news.solved && news.opened) {
      state_.display.detail = Detail::gains;
      if (news.solved->replaces_model) request.restart_from(nullptr);
    }
    if (news.fitted) {
      request.components = news.fitted->components;
      state_.fit_summary = fmt::format("χ² for each degree of freedom went from {:.4g} to {:.4g}{}",
                                       news.fitted->start_chi_squared, news.fitted->chi_squared,
                                       news.fitted->converged ? "" : "; it has not converged");
      use_components(state_);
    }
    if (const auto& [lasso, spans] = state_.shown->lassoed; lasso && lasso == request.lasso) {
      request.lasso.reset();
      if (!spans->empty()) request.options.data.drawn_exclusions.selections.push_back(spans);
    }
  }

  /// Returns whether there was any.
  bool take_news() {
    const auto dropped = window_.take_dropped_files();
    const live::News before = std::exchange(state_.news, worker_.take_news());
    live::News& news = state_.news;
    if (news.imaging_error && turns_to_cpu(news.imaging_error)) news.imaging_error = nullptr;
    const std::exception_ptr& trouble = news.error ? news.error : news.imaging_error;
    if (trouble && is_unattended()) std::rethrow_exception(trouble);
    if (news.error) state_.error = message_of(news.error);
    if (news.error && !news.on_errand && !news.opened) state_.awaited.reset();
    if (news.snapshot) {
      state_.shown = news.snapshot;
      state_.frame_seconds = painter_.frame_seconds();
    }
    const bool has_results =
        news.snapshot || news.opened || news.solved || news.fitted || !dropped.empty();
    if (has_results) {
      const live::Request asked = state_.request;
      take_results(news);
      if (!dropped.empty()) open_files(state_, dropped);
      if (state_.request != asked) follow(asked);
      if (news.solved) awaited_since_ = window_.last_input_time();
    }
    for (const live::Saved& saved : news.saved) announce(saved);
    return state_.race.take_change() || has_results || news.error || !news.saved.empty() ||
           news.imaging_error != before.imaging_error || news.busy != before.busy ||
           news.task != before.task || news.fraction != before.fraction;
  }

  /// With `auto`, the CPU takes over from a device that made a wrong image or ran out of memory.
  bool turns_to_cpu(const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const DeviceError& fault) {
      // The CPU's images are shown from the device's memory too, and may not fit either.
      if (state_.options.gridder != automatic_gridder || state_.request.options.gridder == "cpu")
        return false;
      state_.message = fault.fallback_warning();
      const live::Request before = state_.request;
      choose_gridder(state_, "cpu");
      state_.request.restart_from(present_model(state_, before));
      submit();
      return true;
    } catch (...) {
      return false;
    }
  }

  void announce(const live::Saved& saved) {
    constexpr std::size_t max_named = 4;
    std::vector<std::string> names(saved.files.begin(), saved.files.end());
    if (names.size() > max_named && !saved.notices.empty()) {
      names.resize(max_named);
      names.back() = fmt::format("and {} more", saved.files.size() + 1 - max_named);
    }
    const std::string files = fmt::format("{}", fmt::join(names, ", "));
    state_.error.clear();
    if (saved.command.empty()) {
      state_.message = "Saved " + files;
      for (const std::string& notice : saved.notices) state_.message += ". " + notice;
      return;
    }
    state_.command = saved.command;
    state_.message =
        "Copied the command" + (files.empty() ? "" : ", and wrote " + files + " for it");
    ImGui::SetClipboardText(saved.command.c_str());
    report_trouble(state_, [&] { options_.print_command(saved.command); });
  }

  void submit() {
    worker_.submit(state_.request);
    state_.news.busy = state_.news.busy || worker_.busy();
  }

  void build_frame() {
    if (std::exchange(scale_, wanted_scale()) != wanted_scale()) {
      apply_theme(scale_);
      painter_.load_glyphs();
    }
    const live::Request before = state_.request;
    painter_.begin_frame();
    window_.begin_frame();
    const WidgetNotes last = std::exchange(widget_notes(), {});
    state_.readout.clear();
    handle_shortcuts(state_);
    advance_playing(state_);
    layout(state_);
    ImGui::Render();
    if (widget_notes().tooltip != last.tooltip) frames_to_settle_ = settling_frames;
    window_.update_cursor();
    settle_request(state_, before, widget_notes().sliding);

    if (!state_.request.same_dirty_images(before)) {
      just_asked_ = true;
      if (!state_.playing) awaited_since_ = window_.last_input_time();
    }
    submit();
  }

  /// A software driver paints with the cores that do the imaging. If the last image took only a
  /// frame's time, one frame with the new one comes sooner than a frame before it and one after.
  bool await_quick_image() {
    double expected = 0;
    for (const live::StageTime& time : state_.shown->imaging_times) expected += time.seconds;
    const bool due = std::exchange(just_asked_, false);
    if (!due || !device_.info().software || expected == 0 || expected > quick_seconds) return false;
    worker_.wait_for_snapshot(quick_seconds);
    return take_news();
  }

  void paint(bool damaged) {
    const Painter::Outcome outcome = painter_.show(damaged);
    if (outcome == Painter::Outcome::refused) {
      window_.wait(animation_seconds);
      frames_to_settle_ = settling_frames;
      return;
    }
    if (awaited_since_ && state_.shown->same_dirty_images(state_.request)) {
      state_.response_seconds =
          std::chrono::duration<double>(Clock::now() - *awaited_since_).count();
      awaited_since_.reset();
    }
    if (std::exchange(answered_, window_.last_input_time()) != window_.last_input_time())
      state_.pointer_seconds = std::chrono::duration<double>(Clock::now() - answered_).count();
    frames_to_settle_ =
        outcome == Painter::Outcome::shown ? settling_frames : std::max(frames_to_settle_ - 1, 0);
    const bool still = frames_to_settle_ == 0;
    if (still && !state_.window_png.empty()) save_window();
    const bool settled =
        still && !state_.race.status().running && !state_.news.busy && !state_.playing;
    dump_.write(state_, still, settled);
    if (settled && is_unattended()) take_screenshot();
  }

  /// Nobody is there to press Save, so the outputs that options ask for follow the picture.
  void take_screenshot() {
    if (std::exchange(screenshot_taken_, true)) return window_.close();
    if (!options_.screenshot.empty()) write_text_file(options_.screenshot, painter_.screenshot());
    state_.error.clear();
    if (!options_.figure.empty()) save_figure(state_, options_.figure);
    if (!state_.error.empty()) throw ResourceError(state_.error);
    const ImagingOptions& imaging = options_.imaging;
    const bool needs_images = imaging.save_source_list || imaging.update_model;
    if (!state_.samples() || (!needs_images && options_.report.empty())) return window_.close();
    save(state_, needs_images ? live::SaveKind::images : live::SaveKind::report);
    state_.news.busy = true;
  }

  void save_window() {
    const std::filesystem::path path = std::exchange(state_.window_png, {});
    report_trouble(state_, [&] {
      check_output(path, state_.request.options);
      write_text_file(path, painter_.screenshot());
      state_.message = "Saved " + path.string();
    });
    frames_to_settle_ = settling_frames;
  }

  const ViewerOptions& options_;
  Window window_;
  gpu::Device device_;
  Painter painter_;
  live::Worker worker_;
  State state_;
  StateDump dump_;
  float scale_ = 0;
  bool just_asked_ = false;
  bool screenshot_taken_ = false;
  std::pair<int, live::SharedModel> copied_;  ///< What the automatic copy is of.
  Clock::time_point answered_;
  int frames_to_settle_ = settling_frames;
  std::optional<Clock::time_point> awaited_since_;  ///< The input whose picture is still to come.
};

}  // namespace

void run_viewer(const ViewerOptions& options, const RunContext& context) {
  const ThreadLimit threads(options.imaging.threads);
  Viewer(options, options.scan ? live::open_scan(*options.scan, context) : nullptr).run(context);
}

}  // namespace uvsplat::viewer
