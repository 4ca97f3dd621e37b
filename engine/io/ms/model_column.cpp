#include <algorithm>
#include <set>
#include <stdexcept>
#include <utility>

#include <casacore/casa/Arrays/Slicer.h>
#include <casacore/tables/DataMan/TiledColumnStMan.h>
#include <casacore/tables/DataMan/TiledShapeStMan.h>
#include <casacore/tables/Tables/ArrColDesc.h>
#include <casacore/tables/Tables/ArrayColumn.h>
#include <casacore/tables/Tables/RefRows.h>
#include <casacore/tables/Tables/TableDesc.h>
#include <casacore/tables/Tables/TableLock.h>
#include <casacore/tables/Tables/TableRecord.h>
#include <fmt/core.h>
#include <unistd.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/core/units.hpp"
#include "engine/io/input.hpp"
#include "engine/io/input_file.hpp"
#include "engine/io/model_writer.hpp"
#include "engine/io/ms/storage.hpp"
#include "engine/io/ms/unfinished_mark.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using casacore::IPosition;
using casacore::Table;

constexpr ssize_t tile_values = 16384;
constexpr std::size_t batch_values = std::size_t{1} << 18;
constexpr std::string_view remove_column =
    "remove the column, as taql 'ALTER TABLE the.ms DROP COLUMN MODEL_DATA' does";

/// Turns casacore's exceptions into ResourceError.
template <class Action>
auto guarded(const fs::path& path, Action&& action) {
  try {
    return action();
  } catch (const casacore::AipsError& error) {
    throw ResourceError(
        fmt::format("{}: cannot write MODEL_DATA ({}); check the free space and the permissions, "
                    "or copy the set again if it is damaged",
                    path.string(), printable(error.what())));
  }
}

bool has_model(const Table& main) {
  return main.tableDesc().isColumn(model_column_name);
}

void check_permissions(const fs::path& path) {
  bool writable = access(path.c_str(), W_OK) == 0;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(path, ignored)) {
    if (entry.path().filename().string().starts_with("table."))
      writable = writable && access(entry.path().c_str(), W_OK) == 0;
  }
  if (writable) return;
  reject_input(
      path, "is read-only, so MODEL_DATA cannot be written; use chmod -R u+w, or work on a copy");
}

void check_column(const fs::path& path, const Table& main) {
  if (!has_model(main)) {
    if (main.isRootTable() && main.getPartNames().size() == 1) return;
    reject_input(path,
                 "only refers to the rows of other sets, which have no MODEL_DATA; name those, or "
                 "make a plain copy with CASA's split");
  }
  const casacore::ColumnDesc& column = main.tableDesc().columnDesc(model_column_name);
  if (!column.isArray() || column.dataType() != casacore::TpComplex ||
      (column.ndim() > 0 && column.ndim() != 2)) {
    reject_input(path, fmt::format("its MODEL_DATA does not hold matrices of single complex "
                                   "numbers; {}",
                                   remove_column));
  }
  // Dysco would round the model far beyond any epsilon.
  if (!main.isColumnWritable(model_column_name) ||
      main.findDataManager(model_column_name, true)->dataManagerType() == "DyscoStMan") {
    reject_input(path, fmt::format("its MODEL_DATA is virtual or compressed; {}", remove_column));
  }
  read_unfinished_mark(path, main);
}

Table open_locked(const fs::path& path) {
  check_permissions(path);
  const std::string name = fs::canonical(path).string();
  if (Table::isOpened(name)) throw std::logic_error(name + " is still open for reading");
  // Every other kind of locking waits for a read lock as it opens.
  Table main(name, casacore::TableLock(casacore::TableLock::UserNoReadLocking), Table::Update,
             casacore::TSMOption(casacore::TSMOption::Cache));
  if (!main.lock(casacore::FileLocker::Write, 1)) {
    reject_input(path,
                 "is locked by another process, such as CASA or a Python session; close the set "
                 "there, or wait until that is done");
  }
  check_column(path, main);
  return main;
}

IPosition shape_of(const Setup& setup) {
  return IPosition{std::ssize(setup.correlations), std::ssize(setup.channels)};
}

casacore::RefRows refer_to(std::span<const std::uint64_t> rows) {
  if (rows.back() - rows.front() + 1 == rows.size()) return {rows.front(), rows.back()};
  return {casacore::Vector<casacore::rownr_t>(rows.begin(), rows.size(), 0)};
}

bool covers(const ModelRegion& outer, const ModelRegion& inner) {
  return outer.field == inner.field && outer.setup == inner.setup &&
         overlap(outer.channels, inner.channels) == inner.channels &&
         overlap(outer.steps, inner.steps) == inner.steps &&
         (inner.correlations & ~outer.correlations) == 0;
}

class ModelColumn final : public ModelWriter {
 public:
  explicit ModelColumn(Input& input)
      : input_(input), main_(open_locked(input.path())), uvw_(main_, "UVW") {
    if (has_model(main_)) {
      model_.attach(main_, model_column_name);
      check_shapes();
    } else {
      check_space();
    }
  }

  std::vector<Uvw> read_baselines_m(std::span<const std::uint64_t> rows) override {
    std::vector<Uvw> baselines(rows.size());
    casacore::Array<double> view(IPosition{3, std::ssize(rows)},
                                 reinterpret_cast<double*>(baselines.data()), casacore::SHARE);
    try {
      uvw_.getColumnCells(refer_to(rows), view);
    } catch (const casacore::AipsError& error) {
      reject_input(input_.path(), fmt::format("cannot read the column UVW ({}); copy the set again",
                                              printable(error.what())));
    }
    return baselines;
  }

  void begin(const std::vector<ModelRegion>& regions, const RunContext& context) override {
    stale_ = read_unfinished_mark(input_.path(), main_);
    const std::size_t mended = std::erase_if(stale_, [&](const ModelRegion& old) {
      return std::ranges::any_of(regions, [&](const auto& region) { return covers(region, old); });
    });
    if (mended > 0 && stale_.empty()) {
      context.notice(fmt::format("This run covers the unfinished write to {}, and so mends it",
                                 input_.path().string()));
    }
    std::vector<ModelRegion> marked = stale_;
    marked.insert(marked.end(), regions.begin(), regions.end());
    guarded(input_.path(), [&] {
      if (model_.isNull()) add_column();
      save_mark(marked);
      define_empty_cells(context);
      tune_cache(main_, model_column_name);
    });
  }

  void write(std::span<const ModelCells> block) override {
    for (const ModelCells& cells : block) {
      const std::size_t step = std::max<std::size_t>(batch_values / cells.wanted.size(), 1);
      for (std::size_t first = 0; first < cells.rows.size(); first += step) {
        guarded(input_.path(),
                [&] { write_batch(cells, first, std::min(step, cells.rows.size() - first)); });
      }
    }
  }

  void finish(const RunContext& context) override {
    guarded(input_.path(), [&] {
      main_.flush(true);
      save_mark(stale_);
    });
    if (stale_.empty()) return;
    context.warning(fmt::format("{}: this run does not cover all of an earlier one, so {}",
                                input_.path().string(), describe_unfinished_model(main_)));
  }

 private:
  /// Calls visit(row, the shape that its setup implies) for every row of the set.
  template <class Visitor>
  void for_each_cell(Visitor&& visit) {
    std::map<int, IPosition> shapes;
    for (const auto& [id, setup] : input_.setups()) shapes.emplace(id, shape_of(setup));
    Dataset& dataset = input_.dataset();
    RowBlock block;
    for (std::uint64_t first = 0; first < dataset.rows(); first += block.size()) {
      dataset.read_rows(first, std::min(rows_per_block, dataset.rows() - first), block);
      for (std::size_t i = 0; i < block.size(); ++i) visit(first + i, shapes.at(block.setup[i]));
    }
  }

  void check_shapes() {
    for_each_cell([&](std::uint64_t row, const IPosition& shape) {
      if (!model_.isDefined(row) || model_.shape(row).isEqual(shape)) return;
      reject_input(input_.path(),
                   fmt::format("its MODEL_DATA has the shape {} in row {}, where the data "
                               "description implies {}; {}",
                               model_.shape(row).toString(), row, shape.toString(), remove_column));
    });
  }

  /// casacore can leave a table unreadable when the disk fills as it saves it.
  void check_space() {
    double bytes = 0;
    for_each_cell([&](std::uint64_t /*row*/, const IPosition& shape) {
      bytes += static_cast<double>(shape.product()) * sizeof(Complex);
    });
    std::error_code error;
    const auto available = static_cast<double>(fs::space(input_.path(), error).available);
    if (error || bytes < available) return;
    throw ResourceError(fmt::format("{}: MODEL_DATA needs {}, and the disk has {}; free some space",
                                    input_.path().string(), format_bytes(bytes),
                                    format_bytes(available)));
  }

  std::string unused_manager_name() const {
    std::set<std::string> taken;
    const casacore::Record managers = main_.dataManagerInfo();
    for (int i = 0; i < static_cast<int>(managers.nfields()); ++i)
      taken.insert(managers.subRecord(i).asString("NAME"));
    std::string name = "TiledModelData";
    while (taken.contains(name) || main_.tableDesc().isHypercolumn(name)) name += '_';
    return name;
  }

  void add_column() {
    const IPosition shape = shape_of(input_.setups().begin()->second);
    const IPosition tile{shape[0], shape[1], std::max<ssize_t>(tile_values / shape.product(), 1)};
    casacore::ArrayColumnDesc<casacore::Complex> column(model_column_name, "The model data", 2);
    if (std::ranges::all_of(input_.setups(),
                            [&](const auto& entry) { return shape_of(entry.second) == shape; })) {
      // Its tiles begin as zeros, so no cell needs defining.
      column.setShape(shape);
      main_.addColumn(column, casacore::TiledColumnStMan(unused_manager_name(), tile));
    } else {
      main_.addColumn(column, casacore::TiledShapeStMan(unused_manager_name(), tile));
    }
    model_.attach(main_, model_column_name);
  }

  void save_mark(const std::vector<ModelRegion>& regions) {
    set_unfinished_mark(model_.rwKeywordSet(), regions);
    main_.flush(true);
  }

  void define_empty_cells(const RunContext& context) {
    if (model_.columnDesc().isFixedShape()) return;
    casacore::Array<casacore::Complex> zeros;
    for_each_cell([&](std::uint64_t row, const IPosition& shape) {
      if (model_.isDefined(row)) return;
      context.check_stop();
      if (!zeros.shape().isEqual(shape)) zeros.assign(casacore::Array(shape, casacore::Complex()));
      model_.put(row, zeros);
    });
    main_.flush(true);
  }

  void write_batch(const ModelCells& cells, std::size_t first, std::size_t count) {
    const casacore::RefRows rows = refer_to(std::span(cells.rows).subspan(first, count));
    const IPosition part{cells.correlations, cells.channels.size()};
    const casacore::Slicer slicer(IPosition{0, cells.channels.begin}, part);
    batch_.resize(IPosition{part[0], part[1], static_cast<ssize_t>(count)});
    if (std::ranges::count(cells.wanted, 0) > 0) model_.getColumnCells(rows, slicer, batch_);
    const Complex* source = &cells.value[first * cells.wanted.size()];
    Complex* target = batch_.data();
    for (std::size_t row = 0; row < count; ++row) {
      for (const std::uint8_t wanted : cells.wanted) {
        if (wanted != 0) *target = *source;
        ++source;
        ++target;
      }
    }
    if (model_.shape(cells.rows[first]).isEqual(part)) {
      model_.putColumnCells(rows, batch_);
    } else {
      model_.putColumnCells(rows, slicer, batch_);
    }
  }

  Input& input_;
  Table main_;
  casacore::ArrayColumn<double> uvw_;
  casacore::ArrayColumn<casacore::Complex> model_;  ///< Null until the column exists.
  std::vector<ModelRegion> stale_;  ///< What earlier runs left unfinished, and this one leaves.
  casacore::Array<casacore::Complex> batch_;
};

}  // namespace

std::unique_ptr<ModelWriter> open_model_column(Input& input) {
  // casacore has one handle for each table. The reader can share the writer's, but not the reverse.
  input.close();
  return guarded(input.path(), [&] { return std::make_unique<ModelColumn>(input); });
}

void check_model_column(const fs::path& path) {
  guarded(path, [&] { open_locked(path); });
}

}  // namespace uvsplat
