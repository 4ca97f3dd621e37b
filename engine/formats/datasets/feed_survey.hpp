#pragma once

#include <map>
#include <utility>

#include "engine/formats/datasets/dataset.hpp"

namespace uvsplat {

/// What becomes of a station whose table gives it other feeds than its correlations' labels.
enum class FeedVerdict {
  converted,
  undetermined,  ///< Some of the correlations that the conversion takes were not recorded.
  as_labelled,   ///< The data show that the table is out of date, as it may be after PolConvert.
};

/// By antenna and its table's feeds.
using FeedVerdicts = std::map<std::pair<int, Feeds>, FeedVerdict>;

/// Passes over the rows, and reads some cells of the stations in question.
FeedVerdicts survey_feeds(Dataset& dataset);

}  // namespace uvsplat
