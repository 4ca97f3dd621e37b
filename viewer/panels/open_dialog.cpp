#include <algorithm>

#include "viewer/panels/panels.hpp"

namespace uvsplat::viewer {
namespace {

namespace fs = std::filesystem;

struct Entry {
  bool opens = false;  ///< A file or a Measurement Set, not a folder to go into.
  std::string name;

  auto operator<=>(const Entry&) const = default;
};

struct Listing {
  fs::path folder;
  std::vector<Entry> entries;
  std::string trouble;
};

bool is_plain_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored) && !fs::exists(path / "table.dat", ignored);
}

Listing list_folder(const fs::path& folder) {
  std::error_code error;
  Listing listing{fs::weakly_canonical(fs::absolute(folder, error), error)};
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (!name.starts_with('.')) listing.entries.push_back({!is_plain_folder(entry->path()), name});
  }
  if (error) listing.trouble = "This folder cannot be listed: " + error.message();
  std::ranges::sort(listing.entries);
  listing.entries.insert(listing.entries.begin(), {false, ".."});
  return listing;
}

/// Returns the entry that was clicked.
std::optional<fs::path> entry_list(const Listing& listing) {
  std::optional<fs::path> picked;
  ImGui::BeginChild("entries",
                    {0, std::clamp(ImGui::GetIO().DisplaySize.y - em(12), em(3), em(20))}, true);
  ImGuiListClipper visible;
  visible.Begin(static_cast<int>(listing.entries.size()));
  while (visible.Step()) {
    for (int i = visible.DisplayStart; i < visible.DisplayEnd; ++i) {
      const auto& [opens, name] = listing.entries[i];
      const ImVec2 place = ImGui::GetCursorScreenPos();
      ImGui::PushID(i);
      if (ImGui::Selectable("", false, ImGuiSelectableFlags_DontClosePopups))
        picked = listing.folder / name;
      ImGui::PopID();
      describe_item("file." + name);
      // Not as the item's label, where "##" would hide the rest.
      ImGui::GetWindowDrawList()->AddText(place, opens ? colours::text : colours::accent,
                                          (opens ? name : name + "/").c_str());
    }
  }
  if (!listing.trouble.empty()) note(listing.trouble, colours::warning);
  ImGui::EndChild();
  return picked;
}

}  // namespace

void open_dialog(State& state) {
  static Listing listing;
  if (ImGui::IsWindowAppearing()) {
    listing = list_folder(listing.folder.empty() ? "." : listing.folder);
    state.path_typed.clear();
    ImGui::SetKeyboardFocusHere();
  }
  ImGui::SetNextItemWidth(-em(4));
  bool entered = text_field("open.path", state.path_typed);
  ImGui::SameLine();
  entered = button("open.go", "Open", "", false, share_of_row(1)) || entered;
  note(
      "Type a path, or click a Measurement Set, a UVFITS file, a FITS image, a project or a .mod "
      "file in " +
      listing.folder.string());
  std::optional<fs::path> picked = entry_list(listing);
  if (entered && !state.path_typed.empty()) {
    const char* home = std::getenv("HOME");
    const std::string& typed = state.path_typed;
    picked = listing.folder / (home && typed.starts_with("~/") ? home + typed.substr(1) : typed);
  }
  if (!picked) return;
  if (is_plain_folder(*picked)) {
    listing = list_folder(*picked);
    state.path_typed.clear();
  } else {
    state.dialog = Dialog::none;
    open_files(state, {*picked});
  }
}

}  // namespace uvsplat::viewer
