#include "viewer/state_dump.hpp"

#include <cmath>
#include <cstdlib>
#include <fstream>

#include <fmt/format.h>

#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

/// A JSON object, without the time that a JSON library takes to compile.
class Object {
 public:
  template <class Value>
  Object& add(const std::string& key, const Value& value) {
    if constexpr (std::is_same_v<Value, Object>) {
      members_.push_back(quoted(key) + ":" + value.text());
    } else if constexpr (std::is_convertible_v<Value, std::string_view>) {
      members_.push_back(quoted(key) + ":" + quoted(value));
    } else if constexpr (std::is_arithmetic_v<Value>) {
      members_.push_back(
          fmt::format("{}:{}", quoted(key), std::isfinite(value) ? fmt::to_string(value) : "null"));
    } else {
      members_.push_back(fmt::format("{}:[{}]", quoted(key), fmt::join(value, ",")));
    }
    return *this;
  }

  std::string text() const { return fmt::format("{{{}}}", fmt::join(members_, ",")); }

 private:
  static std::string quoted(std::string_view text) {
    std::string result = "\"";
    for (const char letter : text) {
      const bool plain =
          letter != '"' && letter != '\\' && static_cast<unsigned char>(letter) >= ' ';
      result += plain ? std::string(1, letter) : fmt::format("\\u{:04x}", static_cast<int>(letter));
    }
    return result + '"';
  }

  std::vector<std::string> members_;
};

Object describe(const live::Snapshot& shown) {
  const IndexRange steps = shown.data ? shown.steps() : IndexRange();
  const live::SharedPlane& image = shown[live::ImageKind::restored];
  return Object()
      .add("data", shown.data ? shown.data->name : "")
      .add("field", shown.data ? shown.data->source.selection.field : "")
      .add("gridder", shown.options.gridder)
      .add("weighting", describe_scheme(shown.options.weighting))
      .add("steps", std::array{steps.begin, steps.end})
      .add("samples", shown.counts.kept)
      .add("share", shown.share)
      .add("planes", shown.planes ? shown.planes->size() : 1)
      .add("blank", shown.blank)
      .add("width", image ? image->host.geometry.width : 0)
      .add("peak", image ? image->levels.maximum : 0)
      .add("beam_rad", shown.beam ? shown.beam->major_rad : 0)
      .add("points", shown.points ? shown.points->count : 0)
      .add("mask_pixels", shown.mask ? std::ranges::count(shown.mask->host.pixels, 1.0F) : 0)
      .add("components", shown.clean.current.components)
      .add("cycles", shown.clean.current.cycle)
      .add("residual_rms", shown.clean.current.rms_jy)
      .add("stop", shown.clean.stop ? report_key(*shown.clean.stop) : "");
}

}  // namespace

StateDump::StateDump() {
  if (const char* path = std::getenv("UVSPLAT_VIEW_STATE")) path_ = path;
}

void StateDump::write(const State& state, bool still, bool settled) {
  if (path_.empty()) return;
  const WidgetNotes& notes = widget_notes();
  Object areas;
  for (const auto& [name, area] : notes.areas)
    areas.add(name, std::array{area.low.x, area.low.y, area.high.x, area.high.y});
  Object texts;
  for (const auto& [name, text] : notes.texts) texts.add(name, text);
  if (notes.texts.contains("preview")) last_preview_ = notes.texts.at("preview");
  const ImGuiIO& io = ImGui::GetIO();
  const live::News& news = state.news;
  const std::string text =
      Object()
          .add("settled", settled)
          .add("still", still)
          .add("typing", io.WantTextInput)
          .add("letters", state.window.letters_seen())
          .add("busy", news.busy)
          .add("task", news.task)
          .add("frames", state.painter.frames_painted())
          .add("presses", state.window.presses_seen())
          .add("pointer", std::array{io.MousePos.x, io.MousePos.y})
          .add("size", std::array{io.DisplaySize.x, io.DisplaySize.y})
          .add("font", ImGui::GetFontSize())
          .add("minimised", state.window.minimised())
          .add("dialog",
               std::array{"", "open", "save", "compare", "help"}.at(static_cast<int>(state.dialog)))
          .add("playing", state.playing.has_value())
          .add("reads", news.effort.reads)
          .add("plans", news.effort.plans)
          .add("previews", news.effort.previews)
          .add("last_preview", last_preview_)
          .add("cancelled", news.effort.cancelled)
          .add("validation_messages", gpu::validation_message_count())
          .add("response_seconds", state.response_seconds)
          .add("error", news.imaging_error ? message_of(news.imaging_error) : state.error)
          .add("message", state.message)
          .add("readout", state.readout)
          .add("tooltip", notes.tooltip)
          .add("command", state.command)
          .add("shown", describe(*state.shown))
          .add("texts", texts)
          .add("widgets", areas)
          .text();
  if (text == written_) return;
  written_ = text;
  const std::filesystem::path whole = path_.string() + ".new";
  std::ofstream(whole) << text << '\n';
  std::error_code ignored;
  std::filesystem::rename(whole, path_, ignored);
}

}  // namespace uvsplat::viewer
