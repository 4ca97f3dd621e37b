#pragma once

#include <string>

#include "engine/core/polygon.hpp"
#include "engine/plot/canvas.hpp"

namespace uvsplat {

struct ChartLabels {
  std::string title;
  std::string x;
  std::string y;
};

/// Which of so many pixels a value lies on.
int pixel_at(double value, double low, double high, int pixels);

/// The outline of a chart on linear axes, with its ticks and labels around it.
void draw_frame(Canvas& canvas, const Box& box, const Bounds& bounds, const ChartLabels& labels);

}  // namespace uvsplat
