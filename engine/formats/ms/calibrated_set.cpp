#include <algorithm>

#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/ColumnDesc.h>
#include <casacore/tables/Tables/RefRows.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <fmt/core.h>

#include "engine/core/text.hpp"
#include "engine/formats/datasets/calibrated_copy.hpp"
#include "engine/formats/ms/casacore_name.hpp"
#include "engine/formats/ms/open_table.hpp"
#include "engine/formats/ms/run_casacore.hpp"
#include "engine/formats/output_file.hpp"

namespace uvsplat {
namespace {

/// Readers would take CORRECTED_DATA for the data, and the others no longer match.
casacore::Table without_other_visibilities(const casacore::Table& set,
                                           const std::vector<std::string>& visibilities) {
  std::vector<casacore::String> kept;
  for (const std::string& name : set.tableDesc().columnNames()) {
    if (name == "DATA" || (name != "SIGMA_SPECTRUM" && std::ranges::count(visibilities, name) == 0))
      kept.emplace_back(name);
  }
  casacore::Block<casacore::String> names(kept.size());
  std::ranges::copy(kept, names.storage());
  return set.project(names);
}

class CalibratedCells {
 public:
  explicit CalibratedCells(const casacore::Table& set)
      : data_(set, "DATA"), flag_(set, "FLAG"), weight_(set, "WEIGHT") {
    if (set.tableDesc().isColumn("SIGMA")) sigma_.attach(set, "SIGMA");
    if (set.tableDesc().isColumn("WEIGHT_SPECTRUM")) spectrum_.attach(set, "WEIGHT_SPECTRUM");
  }

  void write(const VisBlock& block) {
    const casacore::IPosition shape{std::ssize(block.correlations), std::ssize(block.channels)};
    const std::size_t size = block.row_size();
    casacore::Array<bool> flags(shape);
    for (std::size_t i = 0; i < block.rows(); ++i) {
      const casacore::rownr_t row = block.source_row[i];
      std::transform(&block.flag[i * size], &block.flag[i * size] + size, flags.data(),
                     [](std::uint8_t flag) { return flag != 0; });
      data_.put(row, casacore::Array<Complex>(shape, &block.value[i * size]));
      flag_.put(row, flags);
      const std::span weights(&block.weight[i * size], size);
      if (!spectrum_.isNull() && spectrum_.hasContent(row)) {
        // WEIGHT may be the spectrum's sum or its mean, and stays so.
        scale_row_weights(row, spectrum_(row).tovector(), weights);
        spectrum_.put(row, casacore::Array<float>(shape, weights.data()));
      } else {
        scale_row_weights(row, weight_(row).tovector(), weights);
      }
    }
  }

 private:
  /// By the mean factor of each correlation. `before` has one channel, or all.
  void scale_row_weights(casacore::rownr_t row, const std::vector<float>& before,
                         std::span<const float> after) {
    casacore::Vector<float> weights = weight_(row);
    const bool has_sigmas =
        !sigma_.isNull() && sigma_.isDefined(row) && sigma_.shape(row).isEqual(weights.shape());
    casacore::Vector<float> sigmas = has_sigmas ? sigma_(row) : weights.copy();
    for (std::size_t hand = 0; hand < weights.size(); ++hand) {
      double old_sum = 0;
      double new_sum = 0;
      for (std::size_t i = hand; i < after.size(); i += weights.size()) {
        old_sum += before[i % before.size()];
        new_sum += after[i];
      }
      if (const auto factor = static_cast<float>(new_sum / old_sum); std::isnormal(factor)) {
        weights[hand] *= factor;
        sigmas[hand] /= std::sqrt(factor);
      }
    }
    weight_.put(row, weights);
    if (has_sigmas) sigma_.put(row, sigmas);
  }

  casacore::ArrayColumn<Complex> data_;
  casacore::ArrayColumn<bool> flag_;
  casacore::ArrayColumn<float> weight_;
  casacore::ArrayColumn<float> sigma_;
  casacore::ArrayColumn<float> spectrum_;
};

}  // namespace

std::uint64_t write_calibrated_set(Input& input, const GainLookup& gains,
                                   const std::filesystem::path& output, const RunContext& context) {
  const std::vector<std::string> visibilities = input.dataset().data_columns();
  if (std::ranges::count(visibilities, "DATA") == 0)
    throw InputError(
        input.path().string() +
        ": it has no DATA column for a copy to fill; add one, or leave out --save-calibrated");
  OutputFile file(output, OutputKind::directory);
  // casacore cannot make it in a folder with $ in its name.
  std::error_code ignored;
  std::filesystem::create_directory(file.temporary_path(), ignored);
  const std::string name = casacore_name(file.temporary_path());
  struct Copy {
    casacore::Table set;
    CalibratedCells cells{set};
  };
  Copy* copy = nullptr;  // It is leaked after an exception, as run_casacore asks.
  std::uint64_t without_gain = 0;
  try {
    run_casacore([&] {
      without_other_visibilities(open_table(input.path()), visibilities)
          .deepCopy(name, casacore::Table::New, true);
      copy =
          new Copy{casacore::Table(name, casacore::TableLock(casacore::TableLock::PermanentLocking),
                                   casacore::Table::Update)};
    });
    without_gain = calibrate_all_rows(
        input, gains,
        [&](const VisBlock& block) { run_casacore([&] { copy->cells.write(block); }); }, context);
    run_casacore([&] {
      copy->set.flush(false, true);
      delete copy;
    });
  } catch (const casacore::AipsError& error) {
    throw ResourceError(fmt::format(
        "cannot write {}: the disk may be full (casacore: {}); free some space or write elsewhere",
        output.string(), printable(error.what())));
  }
  file.commit();
  return without_gain;
}

}  // namespace uvsplat
