#include <algorithm>
#include <cmath>

#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

void page_buttons(State& state) {
  constexpr std::array titles{"Work", "Data", "View", "Engine"};
  ImGui::Dummy({0, em(0.1F)});
  const float width = share_of_row(titles.size());
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {0, ImGui::GetStyle().FramePadding.y});
  for (std::size_t i = 0; i < titles.size(); ++i) {
    if (i > 0) ImGui::SameLine();
    const auto page = static_cast<SidePage>(i);
    if (button(std::string("page.") + titles[i], titles[i], "", state.page == page, width))
      state.page = page;
  }
  ImGui::PopStyleVar();
  if (state.recoverable.empty()) return;
  note("An earlier run left unsaved work in " + state.recoverable.string(), colours::warning);
  const float half = share_of_row(2);
  if (button("recover", "Recover", "Open that copy", false, half))
    open_files(state, {state.recoverable});
  ImGui::SameLine();
  if (button("recover.ignore", "Ignore", "The copy stays on the disk", false, half))
    state.recoverable.clear();
}

void side_bar(State& state, const Area& area) {
  ImGui::SetCursorScreenPos(area.low);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {em(0.65F), em(0.2F)});
  ImGui::BeginChild("side bar", {area.width(), area.height()}, false,
                    ImGuiWindowFlags_AlwaysUseWindowPadding);
  ImGui::PopStyleVar();
  const SidePage page = state.samples() ? state.page : SidePage::display;
  if (state.samples()) page_buttons(state);
  if (page == SidePage::work) {
    weighting_section(state);
    clean_section(state);
    selfcal_section(state);
    components_section(state);
  } else if (page == SidePage::data) {
    selection_section(state);
    planes_section(state);
    image_section(state);
  } else if (page == SidePage::display) {
    display_section(state);
    regions_section(state);
  } else {
    engine_section(state);
  }
  ImGui::EndChild();
}

/// The images side by side, in as many rows as make them largest.
struct SkyGrid {
  std::vector<live::ImageKind> kinds;
  std::size_t columns = 1;
  float used_height = 0;

  SkyGrid(const State& state, const Area& area) {
    for (const live::ImageKind kind : live::image_kinds) {
      if (state.shown->data->picture ? kind == live::ImageKind::restored
                                     : state.display.images[static_cast<int>(kind)])
        kinds.push_back(kind);
    }
    const ImageGeometry& geometry = (*state.shown)[live::ImageKind::restored]->host().geometry;
    const float aspect = static_cast<float>(geometry.height) / static_cast<float>(geometry.width);
    float best = -FLT_MAX;
    for (std::size_t across = kinds.size(); across > 0; --across) {
      const auto down = static_cast<float>(rows(across));
      const float width = (area.width() - em(sky_margin(state, true) - sky_margin(state, false))) /
                              static_cast<float>(across) -
                          em(5.8F);
      const float height = std::min(aspect * width, area.height() / down - em(4.8F));
      if (height < best) continue;
      best = height;
      columns = across;
      used_height = down * (height + em(4.8F));
    }
  }
  std::size_t rows(std::size_t across) const { return (kinds.size() + across - 1) / across; }
};

void sky_panels(State& state, const Area& whole) {
  const Area area = plane_bar(state, whole);
  const SkyGrid grid(state, area);
  const float labels = em(sky_margin(state, true) - sky_margin(state, false));
  const ImVec2 cell{std::floor((area.width() - labels) / static_cast<float>(grid.columns)),
                    std::floor(area.height() / static_cast<float>(grid.rows(grid.columns)))};
  for (std::size_t i = 0; i < grid.kinds.size(); ++i) {
    const std::size_t line = i / grid.columns;
    const bool first = i % grid.columns == 0;
    const ImVec2 low{area.low.x + labels + static_cast<float>(i % grid.columns) * cell.x,
                     area.low.y + static_cast<float>(line) * cell.y};
    sky_panel(state, grid.kinds[i],
              {{low.x - (first ? labels : 0), low.y}, {low.x + cell.x, low.y + cell.y}}, first);
  }
}

void detail_panel(State& state, const Area& area) {
  struct Tab {
    const char* title;
    const char* tip;
    void (*draw)(State&, const Area&);
  };
  static constexpr std::array<Tab, 7> tabs{
      {{"CLEAN", "How the residual falls as components are taken", convergence_panel},
       {"Flags", "All that is flagged", flags_panel},
       {"Ripple", "The baselines behind a pattern in the residual", ripple_panel},
       {"Gains", "Each antenna's solutions", gains_panel},
       {"Spectrum", "At the pointer, or within a region", spectrum_panel},
       {"Grid", "", grid_panel},
       {"Timing", "", timing_panel}}};
  const Area body = below_heading(area);
  ImGui::SetCursorScreenPos({area.low.x + em(0.5F), area.low.y});
  ImGui::PushStyleVar(ImGuiStyleVar_FramePadding, {em(0.4F), ImGui::GetStyle().FramePadding.y});
  // The last two are opened from the side bar.
  for (std::size_t i = 0; i < tabs.size() - (state.shown->cube ? 2 : 3); ++i) {
    if (i > 0) ImGui::SameLine(0, em(0.15F));
    const auto detail = static_cast<Detail>(i);
    if (button(std::string("tab.") + tabs[i].title, tabs[i].title, tabs[i].tip,
               state.display.detail == detail))
      state.display.detail = detail;
  }
  ImGui::PopStyleVar();
  tabs.at(static_cast<int>(state.display.detail)).draw(state, body);
}

void rule(ImVec2 from, ImVec2 to) {
  ImGui::GetWindowDrawList()->AddRectFilled(from, {to.x + 1, to.y + 1}, colours::control);
}

void plots(State& state, const Area& area) {
  const float pad = em(0.4F);
  if (!state.shown->data) {
    placeholder(area, state.news.busy ? "Working…"
                                      : "Drop a Measurement Set, a UVFITS file or a FITS image "
                                        "here, or press Ctrl-O to choose one.");
    return;
  }
  const float left = area.low.x + pad;
  if (state.shown->data->scan && !state.display.sky_only) {
    const float middle = std::floor(area.centre().x);
    const float top = area.low.y + pad;
    sky_panels(state, {{left, top}, {middle, area.high.y}});
    const Area right{{middle, top}, area.high};
    kspace_panel(state, state.shown->planes ? below_heading(right) : right);
    return;
  }
  const bool is_plain = state.shown->data->picture.has_value();
  if ((is_plain && !state.shown->cube) || state.display.sky_only) {
    sky_panels(state, {{left, area.low.y + pad}, area.high});
    return;
  }
  float& share = state.display.sky_share;
  // Images that the width limits leave the rest of their height to the plots below.
  const float above = pad + (state.shown->planes ? ImGui::GetFrameHeight() + em(0.15F) : 0);
  const SkyGrid grid(
      state, {{left, area.low.y + above}, {area.high.x, area.low.y + share * area.height()}});
  const float split =
      std::round(area.low.y + std::clamp(above + grid.used_height + pad, 0.2F * area.height(),
                                         share * area.height()));
  ImGui::SetCursorScreenPos({area.low.x, split - pad / 2});
  ImGui::InvisibleButton("splitter", {std::max(area.width(), 1.0F), pad});
  describe_item("splitter");
  if (ImGui::IsItemHovered() || ImGui::IsItemActive())
    ImGui::SetMouseCursor(ImGuiMouseCursor_ResizeNS);
  if (ImGui::IsItemActive())
    share = std::clamp((ImGui::GetIO().MousePos.y - area.low.y) / area.height(), 0.2F, 0.8F);
  rule({area.low.x, split}, {area.high.x, split});
  sky_panels(state, {{left, area.low.y + pad}, {area.high.x, split - pad / 2}});

  const float width = area.high.x - left;
  const auto part = [&](float from, float to) {
    return Area{{std::floor(left + from * width), split + pad},
                {std::floor(left + to * width), area.high.y}};
  };
  if (is_plain) return spectrum_panel(state, part(0, 1));
  const float first = std::min(0.32F, (area.high.y - split + em(5.2F)) / width);
  const float second = std::lerp(first, 1.0F, 0.54F);
  coverage_panel(state, part(0, first));
  chart_panel(state, part(first, second));
  detail_panel(state, part(second, 1));
}

void error_banner(State& state, const Area& area) {
  const bool lasting = state.error.empty();
  if (lasting && (!state.news.imaging_error || state.playing)) return;
  const std::string text = lasting ? message_of(state.news.imaging_error) : state.error;
  ImGui::SetNextWindowPos({area.centre().x, area.low.y + em(0.6F)}, 0, {0.5, 0});
  ImGui::SetNextWindowSize({std::min(area.width() - em(2), em(52)), 0});
  ImGui::PushStyleColor(ImGuiCol_WindowBg, IM_COL32(66, 26, 30, 255));
  ImGui::PushStyleColor(ImGuiCol_Border, colours::error);
  ImGui::Begin("error", nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove);
  note(text, colours::text);
  describe_item("error");
  if (!lasting && button("error.dismiss", "Dismiss", "Esc")) state.error.clear();
  ImGui::End();
  ImGui::PopStyleColor(2);
}

/// Returns whether it opens in this frame.
bool dialog(State& state, Dialog which, const char* title, float width, void (*draw)(State&)) {
  const bool opens = state.dialog == which && !ImGui::IsPopupOpen(title);
  if (opens) ImGui::OpenPopup(title);
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({screen.x / 2, screen.y / 2}, 0, {0.5, 0.5});
  const float wide = std::min(em(width), screen.x - em());
  ImGui::SetNextWindowSizeConstraints({wide, 0}, {wide, screen.y - em()});
  bool open = true;
  if (ImGui::BeginPopupModal(title, &open,
                             ImGuiWindowFlags_AlwaysAutoResize | ImGuiWindowFlags_NoMove)) {
    const DialogKeys keys;
    draw(state);
    if (state.dialog != which) ImGui::CloseCurrentPopup();
    ImGui::EndPopup();
  }
  if (!open) state.dialog = Dialog::none;
  return opens;
}

void tooltip() {
  if (widget_notes().tooltip.empty()) return;
  ImGui::BeginTooltip();
  ImGui::PushTextWrapPos(em(24));
  ImGui::TextUnformatted(widget_notes().tooltip.c_str());
  if (!ImGui::IsWindowAppearing()) describe_item("tooltip");
  ImGui::PopTextWrapPos();
  ImGui::EndTooltip();
}

}  // namespace

void layout(State& state) {
  const ImVec2 size = ImGui::GetIO().DisplaySize;
  const float top = ImGui::GetFrameHeight() + em(0.8F);
  const float bottom = size.y - em(1.7F);
  const float side = std::min(em(18), std::floor(size.x / 2));
  const Area main{{side + 1, top + 1}, {size.x, bottom}};

  ImGui::SetNextWindowPos({0, 0});
  ImGui::SetNextWindowSize(size);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {0, 0});
  ImGui::Begin("uvsplat", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove |
                   ImGuiWindowFlags_NoBackground | ImGuiWindowFlags_NoScrollWithMouse |
                   ImGuiWindowFlags_NoBringToFrontOnFocus);
  ImGui::PopStyleVar();
  rule({0, top}, {size.x, top});
  rule({0, bottom}, {size.x, bottom});
  rule({side, top}, {side, bottom});
  state.pictures.clear();
  state.spectrum = nullptr;
  toolbar(state, {{0, 0}, {size.x, top}});
  side_bar(state, {{0, top + 1}, {side, bottom}});
  plots(state, main);
  status_bar(state, {{0, bottom + 1}, size});
  bool opens = dialog(state, Dialog::open, "Open", 40, open_dialog);
  opens |= dialog(state, Dialog::save, "Save", 40, save_dialog);
  opens |= dialog(state, Dialog::compare, "Compare the gridders", 56, compare_dialog);
  opens |= dialog(state, Dialog::help, "Help", 56, help_dialog);
  opens |= dialog(state, Dialog::unsaved, "Unsaved work", 28, unsaved_dialog);
  ImGui::End();
  // Dear ImGui 1.86 aborts if another window appears in a dialog's first frame.
  if (opens) return;
  error_banner(state, main);
  tooltip();
}

}  // namespace uvsplat::viewer
