#include "engine/formats/datasets/input.hpp"

#include <utility>

#include "engine/formats/input_file.hpp"

namespace uvsplat {

Input::Input(std::filesystem::path path, const Selection& selection, const RunContext& context)
    : path_(std::move(path)),
      data_column_(selection.data_column),
      model_column_(selection.model_column),
      salvage_(selection.salvage) {
  if (dataset().rows() == 0) {
    reject_input(path_, "has no rows, so there is nothing to image; check the step that wrote it");
  }
  census_ = take_census(dataset(), times_, context);
  for (const auto& [field, groups] : census_.groups) fields_.push_back(field);
  setups_ = used_setups(dataset(), census_);
  step_times_s_ = census_.step_times_s;
  if (selection.interval) {
    times_ = TimeFilter(census_.step_times_s, *selection.interval);
    census_ = take_census(dataset(), times_, context);
  }
}

const std::array<double, 3>& Input::site_m() {
  if (site_m_) return *site_m_;
  const bool was_closed = !dataset_;
  site_m_ = site_of(dataset().stations());
  if (was_closed) close();
  return *site_m_;
}

Dataset& Input::dataset() {
  if (!dataset_) {
    std::unique_ptr<Dataset> opened = open_dataset(path_, salvage_);
    opened->choose_model_column(model_column_);
    opened->choose_data_column(data_column_);
    dataset_ = std::move(opened);
  }
  return *dataset_;
}

bool is_measurement_set(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

}  // namespace uvsplat
