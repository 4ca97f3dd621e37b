#include "viewer/state_dump.hpp"

#include <cstdlib>
#include <fstream>

#include <nlohmann/json.hpp>

#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

using Json = nlohmann::json;

Json describe(const live::Snapshot& shown) {
  const IndexRange steps = shown.data ? shown.steps() : IndexRange();
  const live::SharedPlane& image = shown[live::ImageKind::restored];
  return {{"data", shown.data ? shown.data->name : ""},
          {"field", shown.data ? shown.data->source.selection.field : ""},
          {"gridder", shown.options.gridder},
          {"weighting", describe_scheme(shown.options.weighting)},
          {"steps", std::array{steps.begin, steps.end}},
          {"samples", shown.counts.kept},
          {"share", shown.share},
          {"planes", shown.planes ? shown.planes->size() : 1},
          {"blank", shown.blank},
          {"width", image ? image->host().geometry.width : 0},
          {"peak", image ? image->levels.maximum : 0},
          {"noise", image ? image->levels.noise : 0},
          {"beam_rad", shown.beam ? shown.beam->major_rad : 0},
          {"points", shown.points ? shown.points->count : 0},
          {"model_jy", shown.model_flux_jy},
          {"gains", shown.data && shown.data->gains},
          {"mask_pixels", shown.mask ? std::ranges::count(shown.mask->host().pixels, 1.0F) : 0},
          {"components", shown.clean.current.components},
          {"cycles", shown.clean.current.cycle},
          {"residual_rms", shown.clean.current.rms_jy},
          {"stop", shown.clean.stop ? report_key(*shown.clean.stop) : ""}};
}

}  // namespace

StateDump::StateDump() {
  if (const char* path = std::getenv("UVSPLAT_VIEW_STATE")) path_ = path;
}

void StateDump::write(const State& state, bool still, bool settled) {
  if (path_.empty()) return;
  const WidgetNotes& notes = widget_notes();
  Json areas = Json::object();
  for (const auto& [name, area] : notes.areas)
    areas[name] = {area.low.x, area.low.y, area.high.x, area.high.y};
  if (notes.texts.contains("preview")) last_preview_ = notes.texts.at("preview");
  const ImGuiIO& io = ImGui::GetIO();
  const live::News& news = state.news;
  const Json all{{"settled", settled},
                 {"still", still},
                 {"typing", io.WantTextInput},
                 {"letters", state.window.letters_seen()},
                 {"busy", news.busy},
                 {"task", news.task},
                 {"frames", state.painter.frames_painted()},
                 {"presses", state.window.presses_seen()},
                 {"pointer", std::array{io.MousePos.x, io.MousePos.y}},
                 {"size", std::array{io.DisplaySize.x, io.DisplaySize.y}},
                 {"font", ImGui::GetFontSize()},
                 {"minimised", state.window.minimised()},
                 {"dialog", std::array{"", "open", "save", "compare", "help", "unsaved"}.at(
                                static_cast<int>(state.dialog))},
                 {"playing", state.playing.has_value()},
                 {"unsaved", state.history.unsaved},
                 {"list_open", any_list_open()},
                 {"pointer_seconds", state.pointer_seconds},
                 {"reads", news.effort.reads},
                 {"plans", news.effort.plans},
                 {"previews", news.effort.previews},
                 {"last_preview", last_preview_},
                 {"cancelled", news.effort.cancelled},
                 {"validation_messages", gpu::validation_message_count()},
                 {"response_seconds", state.response_seconds},
                 {"error", news.imaging_error ? message_of(news.imaging_error) : state.error},
                 {"message", state.message},
                 {"readout", state.readout},
                 {"tooltip", notes.tooltip},
                 {"command", state.command},
                 {"shown", describe(*state.shown)},
                 {"texts", notes.texts},
                 {"widgets", areas}};
  const std::string text = all.dump(-1, ' ', false, Json::error_handler_t::replace);
  if (text == written_) return;
  written_ = text;
  const std::filesystem::path whole = path_.string() + ".new";
  std::ofstream(whole) << text << '\n';
  std::error_code ignored;
  std::filesystem::rename(whole, path_, ignored);
}

}  // namespace uvsplat::viewer
