#pragma once

#include "viewer/state.hpp"

// What both a button and a key can do.

namespace uvsplat::viewer {

/// Data, an image, a project or a model of Difmap's. It asks first if that would lose work. Other
/// data keep the weighting scheme and the gridder, and choose the rest afresh.
void open_files(State& state, const std::vector<std::filesystem::path>& paths);
void open_field(State& state, const std::string& field);
void open_products(State& state, std::vector<Product> products);
void drop_gains(State& state);
/// Starts on data that the worker has read.
void adopt(State& state, live::Request opened);

// In saving_actions.cpp. Trouble becomes the state's error.

void save(State& state, live::SaveKind kind);
/// Returns whether it did.
bool save_project(State& state);
void save_figure(State& state, const std::filesystem::path& path);
void save_regions(State& state);
void save_components(State& state);
void save_spectrum(State& state);
/// Runs the action now, or once the user has said what is to become of unsaved work.
void ask_before(State& state, std::function<void(State&)> action);
void quit(State& state);
Project project_of(const State& state);
/// Returns whether the action went well.
bool report_trouble(State& state, const std::function<void()>& action);

// In history.cpp.

/// The model that has been reached since the request's last reset.
live::SharedModel present_model(const State& state, const live::Request& request);
Work work_of(const State& state, const live::Request& request);
/// Gives the request other samples of the same observation, and keeps its cuts.
void take_data(live::Request& request, std::shared_ptr<const live::OpenData> data);
/// Goes to the work, whose samples these are.
void resume(State& state, const Work& work, const live::Request& opened);
void undo(State& state);
void redo(State& state);
/// Records a change from `before` as a step, and carries the model over it.
void follow_change(State& state, const live::Request& before, bool in_gesture);

/// Without a choice of amplitudes, it is `auto`.
void solve(State& state, std::optional<bool> amplitudes);
void fit(State& state);
/// Pauses CLEAN, and puts the components in the place of its model.
void use_components(State& state);
void cancel_work(State& state);
/// The region or the part of the mask that is held; null for none.
live::SkyShape* held_shape(State& state);
void delete_held(State& state);

void choose_gridder(State& state, const std::string& name);
void choose_tool(State& state, Tool tool);
void toggle_image(State& state, live::ImageKind kind);
void reset_views(State& state);

/// The planes of the requested product, of which there must be some, and the requested one's place
/// among them.
std::pair<live::PlaneList, int> planes_of_product(const State& state);
void step_plane(State& state, int places);

void toggle_cleaning(State& state);
bool is_cleaning(const State& state);
void step_cleaning(State& state);
void reset_cleaning(State& state);

void toggle_playing(State& state);
void advance_playing(State& state);

/// Makes what follows from this frame's changes to the request, which was `before`.
void settle_request(State& state, const live::Request& before, bool sliding);

void handle_shortcuts(State& state);

}  // namespace uvsplat::viewer
