#pragma once

#include "viewer/state.hpp"

// What both a button and a key can do.

namespace uvsplat::viewer {

/// Other data keep the weighting scheme and the gridder, and choose the rest afresh.
void open_files(State& state, const std::vector<std::filesystem::path>& paths);
void open_field(State& state, const std::string& field);
void open_products(State& state, std::vector<Product> products);
/// Starts on data that the worker has read.
void adopt(State& state, live::Request opened);

void save(State& state, live::SaveKind kind);

/// Call it before changing the exclusions or the mask.
void remember_edits(State& state);
void undo(State& state);
void redo(State& state);

void choose_gridder(State& state, const std::string& name);
void choose_tool(State& state, Tool tool);
void toggle_image(State& state, live::ImageKind kind);
void reset_views(State& state);

/// Where the requested plane is among those on show, of which there must be several.
int plane_place(const State& state);
void step_plane(State& state, int places);

void toggle_cleaning(State& state);
void step_cleaning(State& state);
void reset_cleaning(State& state);

void toggle_playing(State& state);
void advance_playing(State& state);

/// Makes what follows from this frame's changes to the request, which was `before`.
void settle_request(State& state, const live::Request& before, bool sliding);

void handle_shortcuts(State& state);

}  // namespace uvsplat::viewer
