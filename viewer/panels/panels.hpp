#pragma once

#include "viewer/actions.hpp"
#include "viewer/widgets.hpp"

// Each panel is a function, in the file of its name, that draws it for one frame.

namespace uvsplat::viewer {

/// Lays out the window, and calls all the others.
void layout(State& state);

void toolbar(State& state, const Area& area);
void status_bar(State& state, const Area& area);

// Sections of the side bar.

void weighting_section(State& state);
void selection_section(State& state);
void planes_section(State& state);
void image_section(State& state);
void clean_section(State& state);
void display_section(State& state);

// Plots.

/// Draws it if there are several planes, and returns the area that is left.
Area plane_slider(State& state, const Area& area);
void sky_panel(State& state, live::ImageKind kind, const Area& area);
/// The tools' part of a sky panel.
void sky_tools(State& state, live::ImageKind kind, const Plot& plot);
void coverage_panel(State& state, const Area& area);
void amplitude_panel(State& state, const Area& area);
void kspace_panel(State& state, const Area& area);
void convergence_panel(State& state, const Area& area);
void grid_panel(State& state, const Area& area);
void ripple_panel(State& state, const Area& area);
void timing_panel(State& state, const Area& area);

// The contents of dialogs.

void open_dialog(State& state);
void save_dialog(State& state);
void compare_dialog(State& state);
void help_dialog(State& state);

// Shared by the panels.

/// Puts the cursor at the start of a panel's top row, and returns the area below that row.
Area below_heading(const Area& area);
/// A quiet sentence in the middle of an area that has nothing else to show.
void placeholder(const Area& area, const std::string& text);
/// Moves to a table's next cell.
void right_aligned_cell(const std::string& text, ImU32 colour = colours::text);
const char* title_of(live::ImageKind kind);
std::string unit_of(const live::Snapshot& shown, live::ImageKind kind);
/// Such as "12.5 µJy".
std::string flux_text(double janskys);
/// Such as "337,040".
std::string with_commas(std::uint64_t number);
/// Such as "20:53:05", in UTC.
std::string clock_time(double mjd_s);
std::string message_of(const std::exception_ptr& error);

}  // namespace uvsplat::viewer
