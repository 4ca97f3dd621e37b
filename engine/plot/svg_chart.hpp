#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace uvsplat {

struct ChartPoint {
  double x = 0;
  double y = 0;
  std::string note;  ///< Shown under the pointer.
};

struct ChartLine {
  std::string name;
  int style = 0;  ///< Picks a colour and a marker.
  std::vector<ChartPoint> points;
};

/// Lines on logarithmic axes. Points that are not positive are left out.
struct Chart {
  std::string title;
  std::string x_label;
  std::string y_label;
  /// If given, x counts these from 0 in place of a logarithmic axis.
  std::vector<std::string> categories;
  std::vector<ChartLine> lines;
};

/// One <svg> element, which is also a whole file.
std::string to_svg(const Chart& chart);

/// Any text as the content or an attribute of an XML or HTML element.
std::string escape_markup(std::string_view text);

}  // namespace uvsplat
