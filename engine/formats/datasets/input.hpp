#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/formats/datasets/census.hpp"
#include "engine/formats/datasets/dataset.hpp"

namespace uvsplat {

/// One data set and its census. It can be closed between uses, as a few hundred sub-bands would
/// pass the limit on open files.
class Input {
 public:
  Input(std::filesystem::path path, const Selection& selection, const RunContext& context);

  const std::filesystem::path& path() const { return path_; }
  const std::string& model_column() const { return model_column_; }
  const TimeFilter& times() const { return times_; }
  /// Of the rows in the selected interval.
  const Census& census() const { return census_; }

  // Of all rows.
  const std::vector<int>& fields() const { return fields_; }
  const std::map<int, Setup>& setups() const { return setups_; }
  const std::vector<double>& step_times_s() const { return step_times_s_; }
  std::size_t time_steps() const { return step_times_s_.size(); }

  /// Opens it again if need be.
  Dataset& dataset();
  /// As site_of() gives it. An input that was closed stays so.
  const std::array<double, 3>& site_m();
  void close() { dataset_.reset(); }

 private:
  std::filesystem::path path_;
  std::string data_column_;
  std::string model_column_;
  bool salvage_;
  std::unique_ptr<Dataset> dataset_;
  Census census_;
  std::vector<int> fields_;
  std::map<int, Setup> setups_;
  std::vector<double> step_times_s_;
  TimeFilter times_;
  std::optional<std::array<double, 3>> site_m_;
};

/// Of a data set: the other formats are single files.
bool is_measurement_set(const std::filesystem::path& path);

}  // namespace uvsplat
