#include "jobs/image/wsclean_cards.hpp"

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/datasets/dataset.hpp"

namespace uvsplat {
namespace {

std::string column_read(const DataOptions& data) {
  if (!data.selection.data_column.empty()) return printable(data.selection.data_column);
  const std::vector<std::string> columns = open_dataset(data.inputs.front())->data_columns();
  return std::ranges::count(columns, "CORRECTED_DATA") > 0 ? "CORRECTED_DATA" : "DATA";
}

std::string wsclean_scheme(const Weighting& weighting) {
  if (weighting.scheme != WeightScheme::briggs) return describe_scheme(weighting);
  return fmt::format("Briggs'({:g})", weighting.robustness);
}

}  // namespace

std::vector<HeaderCard> wsclean_run_cards(const ImagingOptions& options) {
  const Selection& selection = options.data.selection;
  const CleanSettings& clean = options.clean;
  std::vector<HeaderCard> cards{{"WSCVERSI", "3.7"},
                                {"WSCDATAC", column_read(options.data)},
                                {"WSCWEIGH", wsclean_scheme(options.weighting)},
                                {"WSCNITER", 1.0 * clean.niter},
                                {"WSCTHRES", clean.threshold_jy},
                                {"WSCGAIN", clean.gain},
                                {"WSCMGAIN", clean.mgain},
                                {"WSCNEGCM", clean.negatives == Negatives::skip ? 0.0 : 1.0},
                                {"WSCNEGST", clean.negatives == Negatives::stop ? 1.0 : 0.0}};
  if (const auto field = parse_number(selection.field.substr(0, selection.field.find(','))))
    cards.push_back({"WSCFIELD", *field});
  if (const auto& range = selection.channels)
    cards.insert(cards.end(), {{"WSCCHANS", 1.0 * range->begin}, {"WSCCHANE", 1.0 * range->end}});
  if (const auto& range = selection.interval)
    cards.insert(cards.end(), {{"WSCTIMES", 1.0 * range->begin}, {"WSCTIMEE", 1.0 * range->end}});
  return cards;
}

std::vector<HeaderCard> wsclean_plane_cards(const PlaneLabel& label) {
  return {{"WSCIMGWG", label.weight, "weight in a mean of images"},
          {"WSCNORMF", label.weight, "what the image was divided by"},
          {"WSCNVIS", label.gridded.samples, "samples gridded"},
          {"WSCENVIS", label.gridded.effective_samples, "weight over the greatest of a sample"},
          {"WSCVWSUM", label.gridded.data_weight, "sum of the data's weights"}};
}

}  // namespace uvsplat
