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
void selfcal_section(State& state);
void components_section(State& state);
void regions_section(State& state);
void engine_section(State& state);

// Plots.

/// Draws it if there are several planes, and returns the area that is left.
Area plane_bar(State& state, const Area& area);
/// Only the first of a row labels its upright axis, in a margin of so many ems.
void sky_panel(State& state, live::ImageKind kind, const Area& area, bool first_in_row);
float sky_margin(const State& state, bool first_in_row);
/// All but the view, for a plane that is there.
SkyPicture picture_of(State& state, live::ImageKind kind);
/// The contours of another image, the polarisation vectors and the beam.
void sky_overlays(State& state, const Plot& plot, SkyPicture& picture);
/// The tools' part of a sky panel.
void sky_tools(State& state, live::ImageKind kind, const Plot& plot);
/// These two draw their shapes, and with their own tools let the pointer change them. The first
/// returns whether it has taken the pointer.
bool region_tools(State& state, live::ImageKind kind, const Plot& plot);
void component_tools(State& state, const Plot& plot);
void coverage_panel(State& state, const Area& area);
void chart_panel(State& state, const Area& area);
void kspace_panel(State& state, const Area& area);
void convergence_panel(State& state, const Area& area);
void grid_panel(State& state, const Area& area);
void ripple_panel(State& state, const Area& area);
void flags_panel(State& state, const Area& area);
/// Offers ways to flag the picked point, once `open` has been true.
void flag_menu(State& state, bool open);
void gains_panel(State& state, const Area& area);
void spectrum_panel(State& state, const Area& area);
void timing_panel(State& state, const Area& area);

// The contents of dialogs.

void open_dialog(State& state);
void save_dialog(State& state);
void compare_dialog(State& state);
void help_dialog(State& state);
void unsaved_dialog(State& state);

// Shared by the panels.

/// Puts the cursor at the start of a panel's top row, and returns the area below that row.
Area below_heading(const Area& area);
/// A quiet sentence in the middle of an area that has nothing else to show.
void placeholder(const Area& area, const std::string& text);
/// Moves to a table's next cell.
void right_aligned_cell(const std::string& text, ImU32 colour = colours::text);
/// A list of the antennas, after an entry for any if that has a name.
bool antenna_choice(const std::string& name, const std::string& tip, const live::OpenData& data,
                    const char* any, int& antenna);
/// Starts a table that fills a panel.
bool begin_panel_table(const char* name, const Area& area,
                       std::initializer_list<const char*> titles);
Palette palette_for(live::Colouring colouring);
/// Whether clouds should leave the device free for imaging.
bool is_hurried(const State& state);
/// Such as "20:53:05 – 20:55:10", or "always".
std::string times_of(const BaselineSpan& span);
/// Four digits, with the prefix that suits them.
std::string value_text(double value, std::string_view unit);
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
