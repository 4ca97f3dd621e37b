#include "engine/samples/span_index.hpp"

namespace uvsplat {

SpanIndex::SpanIndex(const Exclusions& exclusions) {
  const auto add = [&](const std::vector<BaselineSpan>& spans) {
    for (const BaselineSpan& span : spans)
      baselines_[std::minmax(span.antenna1, span.antenna2)].spans.push_back(span);
  };
  add(exclusions.baselines);
  for (const SpanList& selection : exclusions.selections) add(*selection);
  for (auto& [antennas, timeline] : baselines_) {
    std::ranges::sort(timeline.spans, {}, &BaselineSpan::start_s);
    double latest_s = timeline.spans.front().end_s;
    for (const BaselineSpan& span : timeline.spans)
      timeline.latest_ends_s.push_back(latest_s = std::max(latest_s, span.end_s));
  }
}

}  // namespace uvsplat
