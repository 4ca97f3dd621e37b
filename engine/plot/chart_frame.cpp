#include "engine/plot/chart_frame.hpp"

#include <algorithm>

#include "engine/plot/ticks.hpp"

namespace uvsplat {

int pixel_at(double value, double low, double high, int pixels) {
  return static_cast<int>(std::lround((value - low) / (high - low) * (pixels - 1)));
}

void draw_frame(Canvas& canvas, const Box& box, const Bounds& bounds, const ChartLabels& labels) {
  constexpr int tick_pixels = 5;
  constexpr float text_size = 14;
  const Canvas::Ink black = Canvas::grey(1);
  const auto ticks = [](double from, double to, int pixels) {
    return multiples_between(std::min(from, to), std::max(from, to),
                             round_step(std::abs(to - from), std::clamp(pixels / 32, 4, 7)));
  };
  canvas.outline(box, black);
  for (const double x : ticks(bounds.low.x, bounds.high.x, box.width)) {
    const int at = box.left + pixel_at(x, bounds.low.x, bounds.high.x, box.width);
    canvas.fill({at, box.bottom(), 1, tick_pixels}, black);
    canvas.write(at, box.bottom() + 16, tick_label(x), {text_size, Align::centre});
  }
  for (const double y : ticks(bounds.low.y, bounds.high.y, box.height)) {
    const int at = box.bottom() - 1 - pixel_at(y, bounds.low.y, bounds.high.y, box.height);
    canvas.fill({box.left - tick_pixels, at, tick_pixels, 1}, black);
    canvas.write(box.left - 9, at, tick_label(y), {text_size, Align::end});
  }
  const int middle = box.left + box.width / 2;
  canvas.write(middle, box.top - 16, labels.title, {.align = Align::centre});
  canvas.write(middle, box.bottom() + 40, labels.x, {text_size, Align::centre});
  canvas.write(box.left - 62, box.top + box.height / 2, labels.y,
               {text_size, Align::centre, 1, true});
}

}  // namespace uvsplat
