#include <algorithm>
#include <bit>
#include <cerrno>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include <casacore/tables/Tables/ArrayColumn.h>
#include <fmt/core.h>
#include <zlib.h>

#include "engine/core/error.hpp"
#include "engine/core/text.hpp"
#include "engine/formats/datasets/input.hpp"
#include "engine/formats/datasets/model_writer.hpp"
#include "engine/formats/input_file.hpp"
#include "engine/formats/ms/cell_writer.hpp"
#include "engine/formats/ms/new_column.hpp"
#include "engine/formats/ms/open_table.hpp"

namespace uvsplat {
namespace {

namespace fs = std::filesystem;
using casacore::IPosition;
using casacore::Table;

[[noreturn]] void fail_writing(const fs::path& path, const std::string& column,
                               std::string_view cause) {
  throw ResourceError(
      fmt::format("{}: cannot write {} ({}); its other columns are whole, so check the "
                  "free space, the limit on file size and the permissions, and run this again",
                  path.string(), column, printable(trimmed(cause.substr(0, cause.find('\n'))))));
}

/// casacore names a private file, and after a short write it adds the text of some earlier errno.
std::string plain_cause(std::string_view complaint) {
  for (const int error : {ENOSPC, EDQUOT, EFBIG, EIO}) {
    std::string text = std::generic_category().message(error);
    if (complaint.find(text) != std::string_view::npos) return text;
  }
  const bool cut_short = complaint.find("write error") != std::string_view::npos;
  return std::string(cut_short ? "a write was cut short" : complaint);
}

/// Turns the exceptions of casacore and of the system into ResourceError.
template <class Action>
auto guarded_write(const fs::path& path, const std::string& column, Action&& action) {
  try {
    return action();
  } catch (const casacore::AipsError& error) {
    fail_writing(path, column, plain_cause(error.what()));
  } catch (const std::system_error& error) {
    fail_writing(path, column, error.code().message());
  }
}

template <class T>
std::uint32_t checksum(std::uint32_t so_far, std::span<const T> values) {
  return crc32_z(so_far, reinterpret_cast<const Bytef*>(values.data()), values.size_bytes());
}

/// What a prediction does to one part of a set.
struct PartPlan {
  std::vector<MarkedRegion> regions;
  bool all_rows = true;  ///< The set shows every row of the part.
  bool has_empty_cells = false;
};

class MsModelColumn final : public ModelColumn {
 public:
  MsModelColumn(Input& input, std::vector<ModelRegion> regions)
      : input_(input), regions_(std::move(regions)), parts_(input.path(), input.model_column()) {
    check_model_kind(path(), parts_);
    lock(nullptr);  // Rows that another program is writing would seem damaged.
    plan_parts();
    check_cells();
    if (mixes_old_and_new()) change_ = CellChange::merge;
    const WriteLocks locks = lock(nullptr);
    for (std::size_t i = 0; i < locks.size(); ++i) {
      if (!has_column(open_table(parts_.paths()[i]), name())) continue;
      if (plans_[i].has_empty_cells) strategy(*locks[i], CellChange::define);
      strategy(*locks[i], change_);
    }
  }

  void mark(const RunContext& context) override {
    guarded_write(path(), name(), [&] { mark_parts(lock(&context), context); });
  }

  std::unique_ptr<ModelWriter> open_writer() override { return std::make_unique<Writer>(*this); }

  void unmark(const RunContext& context) override {
    guarded_write(path(), name(), [&] {
      const WriteLocks locks = lock(&context);
      // Other programs see only the keywords of a concatenation's first part.
      for (std::size_t i = locks.size(); i-- > 0;) {
        const std::vector<MarkedRegion> old = read_mark(i);
        const std::vector<MarkedRegion> left = without_covered(i, old);
        if (left != old) write_mark(*locks[i], left);
      }
    });
  }

  std::string describe_unfinished() const override {
    return guarded_write(path(), name(),
                         [&] { return describe_unfinished_model(open_table(path()), name()); });
  }

 private:
  class Writer final : public ModelWriter {
   public:
    explicit Writer(MsModelColumn& column) : column_(column) {}

    std::vector<Uvw> read_baselines_m(std::span<const std::uint64_t> rows) override {
      std::vector<Uvw> baselines(rows.size());
      casacore::Array<double> view(IPosition{3, std::ssize(rows)},
                                   reinterpret_cast<double*>(baselines.data()), casacore::SHARE);
      try {
        if (main_.isNull()) main_ = open_table(column_.path());
        casacore::ArrayColumn<double>(main_, "UVW").getColumnCells(refer_to(rows), view);
      } catch (const casacore::AipsError& error) {
        reject_input(column_.path(),
                     fmt::format("cannot read the column UVW ({}); copy the set again",
                                 printable(error.what())));
      }
      return baselines;
    }

    void begin(const RunContext& context) override {
      main_ = Table();
      guarded_write(column_.path(), column_.name(), [&] {
        locks_ = column_.lock(&context);
        // Another run may have come and gone since the set was marked.
        column_.mark_parts(locks_, context);
        cells_.emplace(column_.input_, column_.parts_, locks_,
                       column_.prepare_cells(locks_, context));
        // A forwarded column would open its parts with locking, and wait for these very locks.
        for (const fs::path& part : column_.parts_.paths()) parts_.push_back(open_table(part));
      });
    }

    void write(std::span<const ModelCells> block) override {
      for (const ModelCells& cells : block)
        guarded_write(column_.path(), column_.name(), [&] { cells_->write(cells); });
    }

    void finish(const RunContext& /*context*/) override {
      guarded_write(column_.path(), column_.name(), [&] { cells_->commit(); });
    }

   private:
    MsModelColumn& column_;
    Table main_;
    WriteLocks locks_;
    std::vector<Table> parts_;
    std::optional<CellWriter> cells_;
  };

  const fs::path& path() const { return input_.path(); }
  const std::string& name() const { return parts_.column(); }

  WriteLocks lock(const RunContext* waiting) {
    input_.close();
    return lock_parts(path(), parts_, waiting);
  }

  CellShapes known_shapes() const {
    return [this](int id) { return shapes_.at(id); };
  }

  /// Whether old values that stay lie in the same numbers as new ones.
  bool mixes_old_and_new() {
    const bool unlike_feeds = input_.dataset().has_unlike_feeds();
    return std::ranges::any_of(regions_, [&](const ModelRegion& region) {
      const int written = std::popcount(static_cast<unsigned>(region.correlations));
      return region.kept_stokes != 0 ||
             (unlike_feeds && written < std::ssize(input_.setups().at(region.setup).correlations));
    });
  }

  CellStrategy strategy(const WriteLock& lock, CellChange change) const {
    CellStrategy result = choose_strategy(open_table(lock.table()), name(), change);
    check_unused(path(), lock, result);
    return result;
  }

  /// Finds which regions have rows in which part.
  void plan_parts() {
    plans_.resize(parts_.paths().size());
    if (parts_.views().empty()) {
      for (const ModelRegion& region : regions_) plans_.front().regions.push_back({region});
      return;
    }
    std::vector<std::vector<std::uint8_t>> shown;
    for (const fs::path& part : parts_.paths()) shown.emplace_back(open_table(part).nrow());
    std::vector<std::set<std::pair<int, int>>> groups(plans_.size());
    Dataset& dataset = input_.dataset();
    RowBlock block;
    for (std::uint64_t first = 0; first < dataset.rows(); first += block.size()) {
      dataset.read_rows(first, std::min(rows_per_block, dataset.rows() - first), block);
      for (std::size_t i = 0; i < block.size(); ++i) {
        const SetParts::Place place = parts_.locate(first + i);
        shown[place.part][place.row] = 1;
        groups[place.part].emplace(block.field[i], block.setup[i]);
      }
    }
    const std::uint32_t steps = checksum<double>(0, input_.step_times_s());
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      plans_[i].all_rows = std::ranges::count(shown[i], 0) == 0;
      const auto view = static_cast<int>(checksum<std::uint8_t>(steps, shown[i]) | 1U);
      for (const ModelRegion& region : regions_) {
        if (groups[i].contains({region.field, region.setup}))
          plans_[i].regions.push_back({region, view});
      }
    }
  }

  void check_cells() {
    const CellShapes shapes = [&](int id) {
      const Setup setup = input_.dataset().setup(id);
      return shapes_[id] = IPosition{std::ssize(setup.correlations), std::ssize(setup.channels)};
    };
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      if (const Table part = open_table(parts_.paths()[i]); has_column(part, name())) {
        plans_[i].has_empty_cells = check_model_shapes(path(), part, name(), shapes);
      } else {
        check_space(path(), part, name(), shapes);
      }
    }
  }

  /// Whether writing `outer` into a part leaves nothing stale in `inner`.
  bool covers(const PartPlan& plan, const MarkedRegion& outer, const MarkedRegion& inner) const {
    const ModelRegion& a = outer.region;
    const ModelRegion& b = inner.region;
    const bool every_row = plan.all_rows && std::cmp_equal(a.steps.size(), input_.time_steps());
    return a.field == b.field && a.setup == b.setup &&
           overlap(a.channels, b.channels) == b.channels &&
           (every_row || (outer.view == inner.view && overlap(a.steps, b.steps) == b.steps)) &&
           (b.correlations & ~a.correlations) == 0 && (b.replaced_stokes & a.kept_stokes) == 0;
  }

  std::vector<MarkedRegion> without_covered(std::size_t part,
                                            std::vector<MarkedRegion> regions) const {
    std::erase_if(regions, [&](const MarkedRegion& old) {
      return std::ranges::any_of(plans_[part].regions, [&](const MarkedRegion& own) {
        return covers(plans_[part], own, old);
      });
    });
    return regions;
  }

  std::vector<MarkedRegion> read_mark(std::size_t part) const {
    return read_unfinished_mark(path(), open_table(parts_.paths()[part]), name());
  }

  void write_mark(WriteLock& lock, const std::vector<MarkedRegion>& regions) const {
    change_description(lock, [&](Table& table) { set_unfinished_mark(table, name(), regions); });
  }

  void mark_parts(const WriteLocks& locks, const RunContext& context) {
    bool had_marks = false;
    bool leaves_marks = false;
    for (std::size_t i = 0; i < locks.size(); ++i) {
      if (!has_column(open_table(parts_.paths()[i]), name())) continue;
      std::vector<MarkedRegion> marked = read_mark(i);
      const std::size_t old_count = marked.size();
      had_marks = had_marks || old_count > 0;
      leaves_marks = leaves_marks || !without_covered(i, marked).empty();
      for (MarkedRegion own : plans_[i].regions) {
        own.region.kept_stokes = 0;  // It is not stored.
        if (std::ranges::count(marked, own) == 0) marked.push_back(own);
      }
      if (marked.size() > old_count) write_mark(*locks[i], marked);
    }
    if (std::exchange(marked_, true)) return;
    if (had_marks && !leaves_marks) {
      context.notice(fmt::format("This run covers the unfinished write to {}, and so mends it",
                                 path().string()));
    }
    add_missing_columns(
        parts_, locks, known_shapes(), [&](std::size_t part) { return plans_[part].regions; },
        context);
  }

  /// Defines the empty cells, and says how to write each part.
  std::vector<CellStrategy> prepare_cells(const WriteLocks& locks, const RunContext& context) {
    std::vector<CellStrategy> strategies;
    for (std::size_t i = 0; i < locks.size(); ++i) {
      if (plans_[i].has_empty_cells && !plans_[i].regions.empty()) {
        CellUpdate update(*locks[i], strategy(*locks[i], CellChange::define));
        update.change(
            [&](Table& table) { define_empty_cells(table, name(), known_shapes(), context); });
        update.commit();
      }
      strategies.push_back(strategy(*locks[i], change_));
    }
    return strategies;
  }

  Input& input_;
  std::vector<ModelRegion> regions_;
  SetParts parts_;
  std::vector<PartPlan> plans_;
  std::map<int, IPosition> shapes_;  ///< For each data description that the parts use.
  CellChange change_ = CellChange::overwrite;
  bool marked_ = false;
};

}  // namespace

std::unique_ptr<ModelColumn> open_model_column(Input& input, std::vector<ModelRegion> regions) {
  return guarded_write(input.path(), input.model_column(),
                       [&] { return std::make_unique<MsModelColumn>(input, std::move(regions)); });
}

void check_model_column(const fs::path& path, const std::string& column) {
  guarded_write(path, column, [&] {
    const SetParts parts(path, column);
    check_model_kind(path, parts);
    lock_parts(path, parts, nullptr);
  });
}

}  // namespace uvsplat
